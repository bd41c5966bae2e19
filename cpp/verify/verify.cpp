#include "verify/verify.h"

#include "base/affine_fit.h"
#include "base/simd.h"
#include "base/tune.h"

namespace sketchdet {

Verified verify(const Outline& outline, const Trace& trace, bool mirrored, const EdgeGrid& grid) {
    Verified out;
    vectorised([&](auto) {
    const int n = outline.size();
    const float inv = 1.F / n;
    const Affine flip{mirrored ? -1.F : 1.F, 0, 0, 0, 1, 0};
    const Level& level = *grid.level;
    AffineFit whole;
    std::array<AffineFit, max_parts> parts;
    const Point o = trace.fitted[0];
    for (int i = 0; i < n; ++i) {
        whole.add(flip(outline.points[i]), trace.fitted[i] - o);
        parts[outline.part[i]].add(flip(outline.points[i]), (trace.seen[i] ? trace.traced[i] : trace.fitted[i]) - o);
    }
    const Affine back{1, 0, o.x, 0, 1, o.y};
    const Affine sim = back * whole.solve(1e4F), aff = back * whole.solve(0.02F);
    const float scale = sim.scale();
    out.pose = sim * flip;
    for (int p = 0; p < outline.parts; ++p) out.parts[p] = back * parts[p].solve(0.3F) * flip;
    out.box = bounds(std::span(trace.fitted).first(n));
    Cues& c = out.cues; c = {};
    const Box frame = level.frame();
    PerPoint<Point> nrm;
    PerPoint<std::array<float, 3>> in, ex;
    PerPoint<float> e;
    PerPoint<int> owner;
    const float side = mirrored ? -1.F : 1.F;
    auto colour = [&](Point p) {
        p = p * (2 / level.edge_px);
        const Pixel v = level.picture[std::clamp(int(p.y), 0, level.picture.height - 1)][std::clamp(int(p.x), 0, level.picture.width - 1)];
        return std::array<float, 3>{(v[0] + v[1] + v[2]) / 3.F, 1.5F * (v[0] - v[2]), 2.F * v[1] - v[0] - v[2]};
    };
    float body = 1e-3F;
    std::array<float, 8> sector{}, sector_n{};
    std::array<float, max_parts> pe{}, pn{};
    for (int i = 0; i < n; ++i) {
        const float w = outline.weight[i];
        nrm[i] = perpendicular(unit(outline.tangent(trace.fitted, i)));
        const int angle = EdgeGrid::angle_of(nrm[i]);
        const float off = dot(trace.traced[i] - trace.fitted[i], nrm[i]) / scale;
        const float mis = EdgeGrid::misalignment(trace.cell[i], angle), s = EdgeGrid::strength(trace.cell[i]);
        e[i] = trace.seen[i] ? trace.evidence[i] : 0.5F * trace.evidence[i];
        const float tight = std::max(1 - square(mis / 0.35F), 0.F), close = 1 / (1 + square(off / 0.01F));
        c[0] += w * e[i];
        c[1] += inv * e[i];
        c[2] += w * trace.seen[i];
        c[3] += w * s * tight * close;
        c[4] += w * e[i] * e[i];
        c[5] += w * trace.seen[i] * tight * close;
        const EdgeGrid::Cell on = grid.at(trace.fitted[i]);
        c[6] += inv * EdgeGrid::strength(on) * (std::abs(EdgeGrid::misalignment(on, angle)) > 0.7F);
        owner[i] = trace.evidence[i] > 0 ? level.contours.owner[EdgeGrid::edgel(trace.cell[i])] : -1;
        c[7] += inv * !frame.contains(trace.fitted[i]);
        const Point inw = nrm[i] * (scale * (outline.inward[i] == 0 ? 1 : outline.inward[i] * side));
        const float has = outline.inward[i] != 0;
        body += has;
        for (const float d : {0.03F, 0.045F, 0.06F, 0.08F}) {
            const auto a = grid.at(trace.traced[i] + inw * d), b = grid.at(trace.traced[i] - inw * d);
            c[8] += has * EdgeGrid::strength(a) / 4;
            c[9] += has * EdgeGrid::strength(b) / 4;
            c[10] += inv * EdgeGrid::strength(a) * (std::abs(EdgeGrid::misalignment(a, angle)) > 0.6F) / 4;
        }
        const float d = std::max(0.017F, 1.2F * level.edge_px / scale);
        in[i] = colour(trace.traced[i] + inw * d);
        ex[i] = colour(trace.traced[i] - inw * d);
        c[11] += inv * norm2(trace.fitted[i] - aff(flip(outline.points[i])));
        c[12] += inv * norm2((trace.seen[i] ? trace.traced[i] : trace.fitted[i]) - out.parts[outline.part[i]](outline.points[i]));
        const int k = int(heading(outline.tangent(outline.points, i)) * (4 / pi) + 8.5F) % 8;
        sector[k] += e[i]; sector_n[k] += 1;
        pe[outline.part[i]] += e[i]; pn[outline.part[i]] += 1;
        c[32] += inv * e[i] * square(cross(nrm[i], unit(perpendicular(sim.linear(flip(outline.tangent(outline.points, i)))))));
    }
    c[32] /= c[1] + 1e-3F;
    c[8] /= body; c[9] /= body;
    c[11] = std::sqrt(c[11]) / scale * 10; c[12] = std::sqrt(c[12]) / scale * 10;
    c[13] = norm(aff.skew()) / scale;
    c[14] = trace.surroundings;
    c[15] = std::log(scale / 200);
    for (int k = 0; k < 8; ++k) c[16] += inv * sector_n[k] * std::log(0.1F + sector[k] / (sector_n[k] + 1e-3F));
    for (int p = 0; p < outline.parts; ++p) c[17] += inv * pn[p] * std::log(0.1F + pe[p] / (pn[p] + 1e-3F));
    auto dist = [](const std::array<float, 3>& a, const std::array<float, 3>& b) { return square(a[0] - b[0]) + square(a[1] - b[1]) + square(a[2] - b[2]); };
    float total_turn = 1e-3F;
    std::array<float, 3> mi{}, me{};
    for (int i = 0; i < n; ++i) if (outline.inward[i] != 0) for (int k = 0; k < 3; ++k) { mi[k] += in[i][k] / body; me[k] += ex[i][k] / body; }
    for (int i = 0; i < n; ++i) {
        const int j = outline.next[i], h = outline.previous[i], jj = outline.next[j], hh = outline.previous[h];
        const float w = outline.weight[i];
        const bool link = owner[i] >= 0 && owner[i] == owner[j];
        c[18] += w * link;
        c[19] += inv * (trace.seen[i] != trace.seen[j]);
        c[20] += inv * std::abs(e[i] - e[j]);
        const float local = (e[hh] + e[h] + e[i] + e[j] + e[jj]) / 5;
        c[21] += w * std::sqrt(local);
        const float bendy = std::abs(cross(nrm[h], nrm[j])) + (dot(nrm[h], nrm[j]) < 0);
        total_turn += bendy;
        c[22] += bendy * e[i];
        c[23] += bendy * (owner[h] >= 0 && owner[h] == owner[j]);
        const Point slip = (trace.traced[j] - trace.fitted[j]) - (trace.traced[i] - trace.fitted[i]);
        c[24] += inv * std::min(std::abs(dot(slip, nrm[i])) / (scale * outline.spacing), 1.F);
        float pol = 0;
        for (int k = 0; k < 3; ++k) pol += (in[h][k] - ex[h][k]) * (in[jj][k] - ex[jj][k]);
        c[25] += inv * pol / std::sqrt((dist(in[h], ex[h]) + 50) * (dist(in[jj], ex[jj]) + 50));
        if (outline.inward[i] != 0) {
            const float di = dist(in[h], in[jj]), de = dist(ex[h], ex[jj]), dc = dist(in[i], ex[i]);
            c[26] += dc / (dc + di + 50) / body;
            c[27] += dc / (dc + de + 50) / body;
            const float a = dist(in[i], mi), b = dist(ex[i], mi);
            c[28] += (b - a) / (a + b + 100) / body;
            c[29] += a / (a + 1500) / body;
        }
    }
    c[22] /= total_turn; c[23] /= total_turn;
    // Share of each met contour that the outline explains.
    {
        PerPoint<int> sorted = owner;
        std::sort(sorted.begin(), sorted.begin() + n);
        for (int i = 0; i < n;) {
            int j = i;
            while (j < n && sorted[j] == sorted[i]) ++j;
            if (sorted[i] >= 0) {
                const float used = (j - i) * outline.spacing * scale, length = (level.contours.starts[sorted[i] + 1] - level.contours.starts[sorted[i]]) * level.edge_px * 1.1F;
                c[30] += inv * (j - i) * std::min(used / length, 1.F);
                c[31] += inv * (j - i) * std::min(used / scale, 1.F);
            }
            i = j;
        }
    }
    {
        const int hidden = n * 3 / 10;
        float window = 0, least = infinity;
        for (int i = 0; i < n + hidden; ++i) {
            window += e[i < n ? i : i - n] - (i >= hidden ? e[i - hidden] : 0);
            if (i >= hidden) least = std::min(least, window);
        }
        c[33] = (c[1] * n - least) / (n - hidden);
    }
    c[34] = std::log(n * outline.spacing);
    c[35] = std::log(total_turn + 4);
    });
    return out;
}

} // namespace sketchdet
