// Text and bars over the picture, as one list of 2D triangles.
#pragma once

#include <array>
#include <sastrugi.hpp>
#include <string>
#include <vector>

class Hud {
public:
    using Color = std::array<uint8_t, 4>;
    // Left, top, width and height.
    using Rectangle = std::array<float, 4>;

    Hud() {
        // A to Z in 3x5 texels, with an octal digit for each row. The last cell is for bars.
        constexpr unsigned glyphs[cells] = {
            025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447, 057755, 065555,
            025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552, 055775, 055255, 055222, 071247, 077777};
        const uint32_t size[3] = {3 * cells, 5, 1};
        std::vector<uint8_t> texels(4 * size[0] * size[1], 255);
        for (uint32_t at = 0; at < size[0] * size[1]; at++) {
            const uint32_t x = at % size[0], y = at / size[0];
            texels[4 * at + 3] = glyphs[x / 3] >> (14 - 3 * y - x % 3) & 1 ? 255 : 0;
        }
        auto how = sastrugi::defaults(sastrugi_texture_desc_init);
        how.is_nearest = true;
        font_ = sastrugi::make(sastrugi_texture_from_rgba8, size, texels.data(), &how);
    }

    void clear() {
        vertices_.clear();
        indices_.clear();
    }

    void bar(Rectangle where, Color color) { quad(where, cells - 1, color); }

    // Lower-case letters and spaces, on a dark strip. `unit` is the pixels in a texel.
    void text(float left, float top, float unit, const std::string& words) {
        if (!words.empty()) bar({left, top, unit * float(4 * words.size() + 3), 9 * unit}, {0, 0, 0, 140});
        for (size_t at = 0; at < words.size(); at++) {
            const Rectangle where{left + unit * float(4 * at + 2), top + 2 * unit, 3 * unit, 5 * unit};
            if (words[at] >= 'a' && words[at] <= 'z') quad(where, uint32_t(words[at] - 'a'), {255, 255, 255, 255});
        }
    }

    // Valid until the next change.
    SastrugiOverlayDesc overlay() {
        draw_.index_count = uint32_t(indices_.size());
        draw_.texture = font_;
        auto desc = sastrugi::defaults(sastrugi_overlay_desc_init);
        desc.vertices = vertices_.data();
        desc.vertex_count = vertices_.size();
        desc.indices = indices_.data();
        desc.index_count = indices_.size();
        desc.draws = &draw_;
        desc.draw_count = 1;
        return desc;
    }

private:
    static constexpr uint32_t cells = 27;

    void quad(Rectangle where, uint32_t cell, Color color) {
        for (uint32_t corner : {0, 1, 2, 2, 1, 3}) indices_.push_back(uint32_t(vertices_.size()) + corner);
        for (float y : {0.f, 1.f}) {
            for (float x : {0.f, 1.f}) {
                vertices_.push_back({{where[0] + x * where[2], where[1] + y * where[3]},
                                     {(float(cell) + x) / cells, y},
                                     {color[0], color[1], color[2], color[3]}});
            }
        }
    }

    sastrugi::Texture font_;
    std::vector<SastrugiOverlayVertex> vertices_;
    std::vector<uint32_t> indices_;
    SastrugiOverlayDraw draw_{};
};
