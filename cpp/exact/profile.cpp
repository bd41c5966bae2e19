#include "exact/profile.h"

#include <cstring>

#include "base/simd.h"

namespace sketchdet::exact {
namespace {

constexpr int reach = 3;              // Steps on either side in which an edge may lie.
constexpr int slopes = 2 * reach + 5; // Two more on either side tell its shape.
constexpr int centre = slopes / 2;

// Measures `Lanes` points at once, in a photo of `Count` planes.
template <int Lanes, int Count> struct Profiler {
    using Floats = Vector<float, Lanes>;
    using Ints = Vector<int, Lanes>;
    using Tones = std::array<Floats, Count>;

    const Planes& level;
    int first_plane;

    static void load(Floats& out, const std::vector<float>& from, int first) {
        std::memcpy(&out, &from[first], sizeof out);
    }
    static void store(std::vector<float>& to, int first, const Floats& values) {
        std::memcpy(&to[first], &values, sizeof values);
    }
    static void root(Floats& values) {
        for (int i = 0; i < Lanes; ++i) values[i] = std::sqrt(values[i]);
    }
    static void clamp(Floats& values, float least, float most) {
        values = values > least ? values : least;
        values = values < most ? values : most;
    }

    // Bilinear, with pixel centres at whole numbers.
    void sample(const Floats& at_x, const Floats& at_y, Tones& out) const {
        Floats x = at_x, y = at_y;
        clamp(x, 0, static_cast<float>(level.width - 1));
        clamp(y, 0, static_cast<float>(level.height - 1));
        const Ints column = __builtin_convertvector(x, Ints), row = __builtin_convertvector(y, Ints);
        const Floats right = x - __builtin_convertvector(column, Floats);
        const Floats down = y - __builtin_convertvector(row, Floats);
        const Index stride = level.stride();
        const Ints index = row * static_cast<int>(stride) + column;
        for (int plane = 0; plane < Count; ++plane) {
            const Byte* bytes = level.row(first_plane + plane, 0);
            Ints corners; // A byte for each of the four pixels.
#pragma GCC unroll 8
            for (int i = 0; i < Lanes; ++i) {
                std::uint16_t upper = 0, lower = 0;
                std::memcpy(&upper, bytes + index[i], 2);
                std::memcpy(&lower, bytes + index[i] + stride, 2);
                corners[i] = static_cast<int>(upper | std::uint32_t{lower} << 16);
            }
            const Floats a = __builtin_convertvector(corners & 255, Floats);
            const Floats b = __builtin_convertvector(corners >> 8 & 255, Floats);
            const Floats c = __builtin_convertvector(corners >> 16 & 255, Floats);
            const Floats d = __builtin_convertvector(corners >> 24 & 255, Floats);
            const Floats top = a + (b - a) * right, bottom = c + (d - c) * right;
            out[plane] = top + (bottom - top) * down;
        }
    }

    // The root mean square of the change over the planes, with the sign of its mean.
    static void change(const Tones& from, const Tones& to, Floats& out) {
        out = to[0] - from[0];
        if constexpr (Count == 3) {
            const Floats second = to[1] - from[1], third = to[2] - from[2];
            Floats size = (out * out + third * third + second * second) * (1.F / 3);
            root(size);
            out = out + third + second < 0 ? -size : size;
        }
    }

    static void store_mean(float* to, const Tones& tones) {
        Floats mean = tones[0];
        if constexpr (Count == 3) mean = (tones[0] + tones[2] + tones[1]) * (1.F / 3);
        std::memcpy(to, &mean, sizeof mean);
    }

    // The points after the pose's slant, and before its affine map.
    static void load_flat(Floats& u, Floats& v, const Places& points, int first, const Pose& pose) {
        load(u, points.x, first);
        load(v, points.y, first);
        Floats depth = 1 + pose.slant.x * u + pose.slant.y * v;
        clamp(depth, 0.1F, 10);
        u /= depth;
        v /= depth;
    }

    void read(const Places& points, int first, const Pose& pose, float* out) const {
        Floats u, v;
        load_flat(u, v, points, first, pose);
        const Affine& a = pose.affine;
        Tones tones;
        sample(a.xx * u + a.xy * v + (a.x - 0.5F), a.yx * u + a.yy * v + (a.y - 0.5F), tones);
        store_mean(out + first, tones);
    }

    void run(const EdgePoints& points, int first, const Pose& pose, float nearness, Profiles& out) const {
        Floats u, v, nu, nv, step, polar;
        load_flat(u, v, points, first, pose);
        load(nu, points.normal_x, first);
        load(nv, points.normal_y, first);
        load(step, points.step, first);
        load(polar, points.polar, first);
        const Affine& a = pose.affine;
        // The edge's tangent, through the derivative of the pose.
        const Floats recession = pose.slant.y * nu - pose.slant.x * nv;
        const Floats tu = -nv - u * recession, tv = nu - v * recession;
        Floats nx = a.yx * tu + a.yy * tv, ny = -(a.xx * tu + a.xy * tv), length = nx * nx + ny * ny + 1e-20F;
        root(length);
        length = (a.determinant() < 0 ? -1.F : 1.F) / length;
        nx *= length;
        ny *= length;
        const Floats x = a.xx * u + a.xy * v + nx * polar * pose.spread + (a.x - 0.5F);
        const Floats y = a.yx * u + a.yy * v + ny * polar * pose.spread + (a.y - 0.5F);
        const Floats dx = nx * step, dy = ny * step;

        std::array<Tones, slopes + 1> tones;
        for (int k = 0; k <= slopes; ++k) {
            const float along = static_cast<float>(k - centre) - 0.5F;
            sample(x + dx * along, y + dy * along, tones[k]);
        }
        std::array<Floats, slopes> slope;
        for (int k = 0; k < slopes; ++k) change(tones[k], tones[k + 1], slope[k]);
        // Between colours of equal brightness, the mean's sign is noise. Where the sign is free, a slope
        // takes that of the one before it if the colour goes on changing the same way.
        if constexpr (Count == 3)
            for (int k = 1; k < slopes; ++k) {
                const auto product = [&](int c, Floats& out) {
                    out = (tones[k][c] - tones[k - 1][c]) * (tones[k + 1][c] - tones[k][c]);
                };
                Floats first_plane, second_plane, third_plane;
                product(0, first_plane);
                product(1, second_plane);
                product(2, third_plane);
                const Floats size = slope[k] < 0 ? -slope[k] : slope[k];
                const auto negative = (first_plane + third_plane + second_plane < 0) ^ (slope[k - 1] < 0);
                slope[k] = polar == 0 ? (negative ? -size : size) : slope[k];
            }

        Floats best{}, place{}, peak{}, before{}, after{}, flanks{};
        for (int k = centre - reach; k <= centre + reach; ++k) {
            const Floats sign = ((polar == 0) & (slope[k] < 0)) ? Floats{} - 1 : Floats{} + 1;
            const Floats own = slope[k] * sign, left = slope[k - 1] * sign, right = slope[k + 1] * sign;
            const auto away = static_cast<float>(k - centre);
            const Floats merit = own * (1 / (1 + square(away / nearness)));
            const auto wins = (own >= left) & (own >= right) & (merit > best);
            best = wins ? merit : best;
            place = wins ? away : place;
            peak = wins ? own : peak;
            before = wins ? left : before;
            after = wins ? right : after;
            flanks = wins ? (slope[k - 2] + slope[k + 2]) * sign : flanks;
        }
        const Floats offset = place + (after - before) / (4 * peak - 2 * (before + after) + 1e-6F);
        Tones one_side, other_side;
        sample(x + dx * offset + dy, y + dy * offset - dx, one_side);
        sample(x + dx * offset - dy, y + dy * offset + dx, other_side);
        Floats sideways;
        change(one_side, other_side, sideways);
        const auto inside = (x >= -0.5F) & (y >= -0.5F) & (x <= static_cast<float>(level.width) - 0.5F) &
                            (y <= static_cast<float>(level.height) - 0.5F);
        const Floats per_slope = 0.5F / (peak + 1e-6F);
        store(out.normal_x, first, nx);
        store(out.normal_y, first, ny);
        store(out.offset, first, offset);
        store(out.slope, first, inside ? peak : 0);
        store(out.skew, first, (sideways < 0 ? -sideways : sideways) * per_slope);
        store(out.softness, first, flanks * per_slope);
        store_mean(&out.behind[first], tones[centre - 1]);
        store_mean(&out.ahead[first], tones[centre + 2]);
    }
};

// Calls visit(profiler, first) for each vector of the first `count` points.
template <class Visit> void for_each_vector(const Planes& level, int plane, int count, const Visit& visit) {
    vectorised([&]<class Target>(Target) {
        constexpr int lanes = std::min(Target::lanes, point_block);
        for (int first = 0; first < count; first += lanes) {
            if (level.count == 1 || plane != all_planes)
                visit(Profiler<lanes, 1>{level, std::clamp(plane, 0, level.count - 1)}, first);
            else
                visit(Profiler<lanes, 3>{level, 0}, first);
        }
    });
}

} // namespace

void measure(const Planes& level, const EdgePoints& points, int count, const Pose& pose, float nearness,
             Profiles& out) {
    out.resize(count);
    for_each_vector(level, all_planes, count, [&](const auto& profiler, int first) {
        profiler.run(points, first, pose, nearness, out);
    });
}

void read_tones(const Planes& level, int plane, const Places& places, const Pose& pose, float* out) {
    for_each_vector(level, plane, places.size(),
                    [&](const auto& profiler, int first) { profiler.read(places, first, pose, out); });
}

} // namespace sketchdet::exact
