//! Grammar files.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{IVec3, Vec3};
use sastrugi_scene::node::{Node, Table};
use sastrugi_scene::{Error, ErrorKind, Result, names};

use super::{Cover, Grammar, Level, Operator, Rule, RuleId};
use crate::loader::{Kit, tables};
use crate::piece::{Fill, Piece, read_turns, read_unit, read_weight};
use crate::random::{mix, mix_text};
use crate::tiles;
use crate::zone::MAX_BOX;

pub(crate) const KEYS: [&str; 5] = ["version", "start", "unit", "pieces", "rules"];
const PIECE_KEYS: [&str; 7] = ["model", "front", "pivot", "offset", "size", "fill", "scale"];
/// Each built-in operator, with its keys.
const OPERATORS: [(&str, &[&str]); 12] = [
    ("floors", &["bottom", "middle", "top", "small"]),
    ("split", &["axis", "first", "middle", "last", "small"]),
    ("outline", &["corner", "wall", "center", "small"]),
    ("faces", &["faces", "then"]),
    ("turn", &["turns", "then"]),
    ("size", &["min", "max", "then", "else"]),
    ("covered", &["face", "by", "covered", "open", "partly"]),
    ("repeat", &["axis", "step", "then", "pattern", "small"]),
    ("tile_fill", &["step", "then", "pattern", "small"]),
    ("choose", &["options", "per"]),
    ("place", &["piece"]),
    ("tiles", &["set", "on"]),
];
const AXES: [(&str, usize); 3] = [("width", 0), ("height", 1), ("depth", 2)];
/// The sides come first.
const FACES: [(&str, IVec3); 6] = [
    ("front", IVec3::NEG_Z),
    ("right", IVec3::X),
    ("back", IVec3::Z),
    ("left", IVec3::NEG_X),
    ("top", IVec3::Y),
    ("bottom", IVec3::NEG_Y),
];
const COVERS: [(&str, Cover); 4] = [
    ("solid", Cover::Solid),
    ("same", Cover::Same),
    ("surface", Cover::Surface),
    ("ground", Cover::Ground),
];
const LEVELS: [(&str, Level); 3] =
    [("top", Level::Top), ("bottom", Level::Bottom), ("floors", Level::Every)];
const CHOICE_SCOPES: [(&str, Option<IVec3>); 3] =
    [("box", None), ("column", Some(IVec3::new(1, 0, 1))), ("floor", Some(IVec3::Y))];
/// How deep rules may lie within each other. Reading and running them both recurse.
const MAX_DEPTH: usize = 64;
/// The rule that does nothing.
const NOTHING: RuleId = 0;

pub(crate) fn read(root: &Table, kit: &mut Kit) -> Result<Grammar> {
    let mut reader = Reader {
        kit,
        grammar: Grammar { rules: vec![Rule::All(Vec::new())], start: NOTHING, sets: Vec::new() },
        named: HashMap::new(),
        names: Vec::new(),
        path: Vec::new(),
        heights: vec![0],
        children_heights: Vec::new(),
    };
    let unit = read_unit(root)?;
    for node in root.entries_of("pieces")? {
        let piece = reader.kit.add(read_piece(node, unit)?);
        let rule = reader.add(Rule::Place(piece), 0);
        reader.name(node, Named::Piece(rule))?;
    }
    let rules = root.entries_of("rules")?;
    rules.iter().try_for_each(|&node| reader.name(node, Named::Unread(node)))?;
    reader.grammar.start = reader.rule(root.require("start")?, 0)?;
    // Rules that nothing uses yet are checked too.
    rules.iter().try_for_each(|&node| reader.by_name(node, node.key).map(drop))?;
    Ok(reader.grammar)
}

fn read_piece(node: Node, unit: Vec3) -> Result<Piece> {
    let table = node.table(&PIECE_KEYS)?;
    let usual = Piece::read(node.key, &table, unit)?;
    let fronts = [("-z", 0), ("+x", 1), ("+z", 2), ("-x", 3), ("x", 1), ("z", 2)];
    let fills = [("repeat", Fill::Repeat), ("stretch", Fill::Stretch), ("keep", Fill::Keep)];
    let fill = table.read("fill", |node| match node.array_len() {
        None => node.choice(&fills).map(|fill| [fill; 3]),
        Some(3) => node.array(|node| node.choice(&fills)),
        Some(_) => Err(node.must_be("one word, or one each for width, height and depth")),
    })?;
    Ok(Piece {
        front: table.read("front", |node| node.choice(&fronts))?.unwrap_or(usual.front),
        pivot: table.read("pivot", Node::vec3)?.unwrap_or(usual.pivot),
        size: table.read("size", |node| lengths(node, 1, MAX_BOX))?.unwrap_or(usual.size),
        fill: fill.unwrap_or(usual.fill),
        ..usual
    })
}

fn lengths(node: Node, min: i32, max: i32) -> Result<IVec3> {
    node.array(|node| node.whole(min.into(), max.into()).map(|n| n as i32)).map(IVec3::from)
}

/// One face, or a list of them.
fn faces(node: Node) -> Result<Vec<IVec3>> {
    let nodes = node.items("").unwrap_or_else(|_| vec![node]);
    nodes.into_iter().map(|node| node.choice(&FACES)).collect()
}

/// A face, or the edge or corner at which several meet.
fn direction(node: Node) -> Result<IVec3> {
    let faces = faces(node)?;
    let sum: IVec3 = faces.iter().sum();
    if faces.is_empty() || sum.abs().min(IVec3::ONE).element_sum() != faces.len() as i32 {
        return Err(node.invalid("`face` must be one face, or faces that meet"));
    }
    Ok(sum)
}

#[derive(Clone, Copy)]
enum Named<'a> {
    Piece(RuleId),
    Unread(Node<'a>),
    Reading,
    Read(RuleId),
}

struct Reader<'a, 'k, 'l> {
    kit: &'k mut Kit<'l>,
    grammar: Grammar,
    named: HashMap<&'a str, Named<'a>>,
    /// In the file's order.
    names: Vec<&'a str>,
    /// The named rules that are being read, outermost first.
    path: Vec<&'a str>,
    /// For each rule, how many levels of rules lie below it.
    heights: Vec<usize>,
    /// For each rule that is being read, the greatest height among its branches so far.
    children_heights: Vec<usize>,
}

impl<'a> Reader<'a, '_, '_> {
    fn add(&mut self, rule: Rule, height: usize) -> RuleId {
        self.grammar.rules.push(rule);
        self.heights.push(height);
        self.heights.len() - 1
    }

    fn name(&mut self, node: Node<'a>, what: Named<'a>) -> Result<()> {
        if self.named.insert(node.key, what).is_some() {
            let name = node.key.escape_debug();
            return Err(node.invalid(format!("`{name}` names both a piece and a rule")));
        }
        self.names.push(node.key);
        Ok(())
    }

    /// A name, a table with an `op`, or a list of these. `salt` follows from the names and keys on
    /// the way here, so that a change to one rule leaves the choices of the others alone.
    fn rule(&mut self, node: Node<'a>, salt: u64) -> Result<RuleId> {
        let too_deep = || {
            let message = format!("rules lie at most {MAX_DEPTH} deep within each other");
            Err(node.place(Error::new(ErrorKind::Limit, message)))
        };
        if self.children_heights.len() + self.path.len() > 2 * MAX_DEPTH + 1 {
            return too_deep();
        }
        let id = match node.value.as_str() {
            Some(name) => self.by_name(node, name)?,
            None => {
                self.children_heights.push(0);
                let rule = match node.value.is_table() {
                    true => self.operation(node, salt)?,
                    false => Rule::All(self.list(node, salt)?),
                };
                let height = self.children_heights.pop().unwrap_or(0) + 1;
                self.add(rule, height)
            }
        };
        if let Some(greatest) = self.children_heights.last_mut() {
            *greatest = self.heights[id].max(*greatest);
        }
        if self.heights[id] > MAX_DEPTH { too_deep() } else { Ok(id) }
    }

    fn list(&mut self, node: Node<'a>, salt: u64) -> Result<Vec<RuleId>> {
        let items = node.items("a rule: a name, a table with `op`, or a list of these")?;
        (0..).zip(items).map(|(index, item)| self.rule(item, mix(salt, index))).collect()
    }

    fn by_name(&mut self, reference: Node, name: &'a str) -> Result<RuleId> {
        match self.named.get(name).copied() {
            Some(Named::Piece(id) | Named::Read(id)) => Ok(id),
            Some(Named::Unread(node)) => {
                self.named.insert(name, Named::Reading);
                self.path.push(name);
                let id = self.rule(node, mix_text(0, name))?;
                self.path.pop();
                self.named.insert(name, Named::Read(id));
                Ok(id)
            }
            Some(Named::Reading) => {
                let cycle = self.path.iter().skip_while(|&&outer| outer != name).chain([&name]);
                let cycle: Vec<_> =
                    cycle.map(|name| format!("`{}`", name.escape_debug())).collect();
                Err(reference.invalid(format!("rules form a cycle: {}", cycle.join(" -> "))))
            }
            None => {
                let known = self.names.iter().copied();
                Err(reference.place(names::unknown("rule or piece", name, known)))
            }
        }
    }

    fn branch(&mut self, table: &Table<'a>, key: &str, salt: u64) -> Result<RuleId> {
        self.rule(table.require(key)?, mix_text(salt, key))
    }

    fn optional(&mut self, table: &Table<'a>, key: &str, salt: u64) -> Result<Option<RuleId>> {
        table.read(key, |node| self.rule(node, mix_text(salt, key)))
    }

    fn operation(&mut self, node: Node<'a>, salt: u64) -> Result<Rule> {
        let op = Table { node, entries: node.entries()? }.require("op")?;
        let name = op.text()?;
        let custom = &self.kit.loader.operators;
        if let Some(operator) = custom.get(name) {
            return self.custom(node, operator.clone(), salt);
        }
        let Some((_, keys)) = OPERATORS.iter().find(|(known, _)| *known == name) else {
            let known = OPERATORS.iter().map(|op| op.0).chain(custom.keys().map(String::as_str));
            return Err(op.place(names::unknown("operator", name, known)));
        };
        let table = &node.table(&[&["op"], *keys].concat())?;
        let axis = || table.read("axis", |node| node.choice(&AXES)).map(Option::unwrap_or_default);
        let or_nothing = |reader: &mut Self, key: &str| -> Result<RuleId> {
            Ok(reader.optional(table, key, salt)?.unwrap_or(NOTHING))
        };
        Ok(match name {
            "floors" => self.floors(table, salt)?,
            "split" => Rule::Split {
                axis: axis()?,
                first: or_nothing(self, "first")?,
                middle: or_nothing(self, "middle")?,
                last: or_nothing(self, "last")?,
                small: self.branch(table, "small", salt)?,
            },
            "outline" => Rule::Outline {
                corner: or_nothing(self, "corner")?,
                wall: or_nothing(self, "wall")?,
                center: or_nothing(self, "center")?,
                small: self.branch(table, "small", salt)?,
            },
            "faces" => Rule::Faces {
                faces: (table.read("faces", faces)?)
                    .unwrap_or_else(|| FACES[..4].iter().map(|face| face.1).collect()),
                then: self.branch(table, "then", salt)?,
            },
            "turn" => Rule::Turn {
                turns: match table.require("turns")? {
                    word if word.value.is_str() => word.choice(&[("long", None)])?,
                    number => Some(read_turns(number)?),
                },
                then: self.branch(table, "then", salt)?,
            },
            "size" => {
                let bound = |key| table.read(key, |node| lengths(node, 0, i32::MAX));
                Rule::Size {
                    min: bound("min")?.unwrap_or(IVec3::ZERO),
                    max: bound("max")?.unwrap_or(IVec3::MAX),
                    then: or_nothing(self, "then")?,
                    otherwise: or_nothing(self, "else")?,
                }
            }
            "covered" => Rule::Covered {
                toward: table.read("face", direction)?.unwrap_or(IVec3::NEG_Z),
                by: table.read("by", |node| node.choice(&COVERS))?.unwrap_or(Cover::Solid),
                covered: or_nothing(self, "covered")?,
                open: or_nothing(self, "open")?,
                partly: self.optional(table, "partly", salt)?,
            },
            "repeat" => {
                let step = table.read("step", |node| node.whole(1, MAX_BOX.into()))?;
                self.grid(table, IVec3::AXES[axis()?] * step.unwrap_or(1) as i32, salt)?
            }
            "tile_fill" => {
                let step = table.read("step", |node| lengths(node, 0, MAX_BOX))?;
                self.grid(table, step.unwrap_or(IVec3::ONE), salt)?
            }
            "choose" => self.choice(table, salt)?,
            "place" => Rule::All(vec![self.piece(table.require("piece")?)?]),
            "tiles" => Rule::Tiles {
                set: self.tile_set(table.require("set")?)?,
                level: table.read("on", |node| node.choice(&LEVELS))?.unwrap_or(Level::Top),
            },
            other => unreachable!("`{other}` is in OPERATORS but is not read"),
        })
    }

    fn floors(&mut self, table: &Table<'a>, salt: u64) -> Result<Rule> {
        let each = self.branch(table, "middle", salt)?;
        let middle = Rule::Grid { step: IVec3::Y, pattern: vec![each], small: NOTHING };
        Ok(Rule::Split {
            axis: 1,
            middle: self.add(middle, self.heights[each]),
            first: self.optional(table, "bottom", salt)?.unwrap_or(each),
            last: self.optional(table, "top", salt)?.unwrap_or(each),
            small: self.branch(table, "small", salt)?,
        })
    }

    fn grid(&mut self, table: &Table<'a>, step: IVec3, salt: u64) -> Result<Rule> {
        let pattern = match table.get("pattern") {
            None => vec![self.branch(table, "then", salt)?],
            Some(node) if table.get("then").is_some() => {
                return Err(node.invalid("a rule has either `then` or `pattern`, not both"));
            }
            Some(node) if node.array_len().unwrap_or(0) == 0 => {
                return Err(node.must_be("a list of at least one rule"));
            }
            Some(node) => self.list(node, salt)?,
        };
        // Steps of one cell leave nothing over.
        let small = match step.max_element() > 1 {
            true => self.branch(table, "small", salt)?,
            false => self.optional(table, "small", salt)?.unwrap_or(NOTHING),
        };
        Ok(Rule::Grid { step, pattern, small })
    }

    fn choice(&mut self, table: &Table<'a>, salt: u64) -> Result<Rule> {
        let mut options = Vec::new();
        for (index, option) in (0..).zip(tables(table, "options", &["weight", "then"])?) {
            options.push((self.branch(&option, "then", mix(salt, index))?, read_weight(&option)?));
        }
        options.retain(|&(_, weight)| weight > 0.0);
        if options.is_empty() {
            return Err(table.require("options")?.invalid("one option needs a `weight` above 0"));
        }
        let along = table.read("per", |node| node.choice(&CHOICE_SCOPES))?.flatten();
        Ok(Rule::Choose { salt, along, options })
    }

    fn piece(&self, reference: Node) -> Result<RuleId> {
        let name = reference.text()?;
        if let Some(&Named::Piece(rule)) = self.named.get(name) {
            return Ok(rule);
        }
        let pieces = self.names.iter().filter(|name| matches!(self.named[*name], Named::Piece(_)));
        Err(reference.place(names::unknown("piece", name, pieces.copied())))
    }

    fn tile_set(&mut self, reference: Node) -> Result<usize> {
        let (name, sets) = (reference.text()?, &mut self.grammar.sets);
        if let Some(index) = sets.iter().position(|(known, _)| known == name) {
            return Ok(index);
        }
        let (set, _) = self.kit.open(reference, "tile set", &tiles::KEYS, tiles::read)?;
        sets.push((name.into(), Arc::new(set)));
        Ok(sets.len() - 1)
    }

    fn custom(&mut self, node: Node<'a>, operator: Arc<Operator>, salt: u64) -> Result<Rule> {
        let keys = operator.branches.iter().chain(&operator.numbers).map(String::as_str);
        let table = node.table(&keys.chain(["op"]).collect::<Vec<_>>())?;
        let branches = operator.branches.iter().map(|key| self.branch(&table, key, salt));
        let branches = branches.collect::<Result<_>>()?;
        let numbers = operator.numbers.iter().map(|key| table.require(key)?.number());
        let numbers = numbers.collect::<Result<_>>()?;
        Ok(Rule::Custom { operator, salt, branches, numbers })
    }
}
