use sastrugi_scene::*;

#[test]
fn every_setting_reads_back_what_was_set_and_changes_no_other() {
    for info in Settings::list() {
        let (good, bad) = match info.kind {
            SettingKind::Bool => (vec!["true".into(), "false".into()], "maybe".into()),
            SettingKind::Int(min, max) => {
                (vec![min.to_string(), max.to_string()], (max + 1).to_string())
            }
            SettingKind::Float(min, max) => (vec![min.to_string(), max.to_string()], "NaN".into()),
            SettingKind::Choice(words) => {
                (words.iter().map(|word| word.to_string()).collect(), "x".into())
            }
            kind => panic!("{kind:?} is not tested"),
        };
        let mut settings = Settings::default();
        for value in good {
            settings.set(info.key, &value).unwrap();
            assert!(settings.set(info.key, &bad).unwrap_err().to_string().contains(info.key));
            assert_eq!(settings.get(info.key).unwrap(), value);
        }
        settings.set(info.key, &Settings::default().get(info.key).unwrap()).unwrap();
        assert_eq!(settings, Settings::default());
    }
}

#[test]
fn a_misspelt_key_gets_the_nearest() {
    for (typed, meant) in
        [("lod.pixel_eror", "lod.pixel_error"), ("occlusion", "cull.occlusion"), ("AA", "aa")]
    {
        let error = Settings::default().set(typed, "1").unwrap_err().to_string();
        assert!(error.ends_with(&format!("the nearest is `{meant}`")), "{error}");
    }
}

#[test]
fn a_field_assigned_out_of_range_is_found() {
    let mut settings = Settings::default();
    settings.check().unwrap();
    settings.cull.max_clusters = 255;
    assert!(settings.check().unwrap_err().to_string().contains("cull.max_clusters"));
}

#[test]
fn views_parse_by_name() {
    for view in DebugView::ALL {
        assert_eq!(view.name().parse::<DebugView>().unwrap(), *view);
    }
    assert!("normal".parse::<DebugView>().unwrap_err().to_string().contains("`normals`"));
}

#[test]
fn the_manual_lists_every_setting_with_its_default() {
    let manual = include_str!("../../../../docs/settings.md");
    for SettingInfo { key, .. } in Settings::list() {
        let row = format!("| `{key}` | `{}` |", Settings::default().get(key).unwrap());
        assert!(manual.contains(&row), "docs/settings.md lacks the row {row}");
    }
}
