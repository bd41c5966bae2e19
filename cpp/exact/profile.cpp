#include "exact/profile.h"

#include <cstring>

#include "base/simd.h"

namespace sketchdet::exact {
namespace {

constexpr int reach = 3; // Steps on either side in which an edge may lie.
// Those in reach, and two more on either side to tell an edge's shape.
constexpr int slopes = 2 * reach + 5;
constexpr int centre = slopes / 2;

// Copies the 2x2 pixels at each index. It is not inlined, because the compiler would then turn its plain
// loads and stores into shuffles.
[[gnu::noinline]] void copy_squares(const Byte* upper, const Byte* lower, const int* index, std::size_t count,
                                    Byte* out) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
        const int at = index[i];
        std::memcpy(out + 4 * i, upper + at, 2);
        std::memcpy(out + 4 * i + 2, lower + at, 2);
    }
}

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

    // Bilinear, with pixel centres at whole numbers. All addresses are worked out first, then all pixels are
    // copied, and then all are blended. Moving single values in and out of vectors would take twice as long.
    template <std::size_t Samples, class Place>
    void sample(const Place& place, std::array<Tones, Samples>& out) const {
        std::array<Floats, Samples> right, down;
        std::array<int, Samples * Lanes> index;
        const Index stride = level.stride();
        for (std::size_t k = 0; k < Samples; ++k) {
            Floats x, y;
            place(static_cast<int>(k), x, y);
            clamp(x, 0, static_cast<float>(level.width - 1));
            clamp(y, 0, static_cast<float>(level.height - 1));
            const Ints column = __builtin_convertvector(x, Ints), row = __builtin_convertvector(y, Ints);
            right[k] = x - __builtin_convertvector(column, Floats);
            down[k] = y - __builtin_convertvector(row, Floats);
            const Ints at = row * static_cast<int>(stride) + column;
            std::memcpy(&index[k * Lanes], &at, sizeof at);
        }
        for (int plane = 0; plane < Count; ++plane) {
            const Byte *upper = level.row(first_plane + plane, 0), *lower = upper + stride;
            std::array<Byte, 4 * Samples * Lanes> pixels; // Four around each sample.
            copy_squares(upper, lower, index.data(), index.size(), pixels.data());
            for (std::size_t k = 0; k < Samples; ++k) {
                Ints corners;
                std::memcpy(&corners, &pixels[k * sizeof corners], sizeof corners);
                const Floats a = __builtin_convertvector(corners & 255, Floats);
                const Floats b = __builtin_convertvector(corners >> 8 & 255, Floats);
                const Floats c = __builtin_convertvector(corners >> 16 & 255, Floats);
                const Floats d = __builtin_convertvector(corners >> 24 & 255, Floats);
                const Floats top = a + (b - a) * right[k], bottom = c + (d - c) * right[k];
                out[k][plane] = top + (bottom - top) * down[k];
            }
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
        if (pose.slant.x == 0 && pose.slant.y == 0) return;
        Floats depth = 1 + pose.slant.x * u + pose.slant.y * v;
        clamp(depth, least_depth, 1 / least_depth);
        u /= depth;
        v /= depth;
    }

    // Reads `Vectors` vectors of places.
    template <std::size_t Vectors>
    void read(const Places& points, int first, const Pose& pose, float* out) const {
        std::array<Tones, Vectors> tones;
        sample(
            [&, a = pose.affine](int k, Floats& x, Floats& y) {
                Floats u, v;
                load_flat(u, v, points, first + k * Lanes, pose);
                x = a.xx * u + a.xy * v + (a.x - 0.5F);
                y = a.yx * u + a.yy * v + (a.y - 0.5F);
            },
            tones);
        for (std::size_t k = 0; k < Vectors; ++k) store_mean(out + first + k * Lanes, tones[k]);
    }

    void read_all(const Places& points, const Pose& pose, float* out) const {
        constexpr int batch = 8;
        int first = 0;
        for (; first + batch * Lanes <= points.size(); first += batch * Lanes)
            read<batch>(points, first, pose, out);
        for (; first < points.size(); first += Lanes) read<1>(points, first, pose, out);
    }

    void measure_all(const EdgePoints& points, int count, const Pose& pose, float nearness,
                     Profiles& out) const {
        for (int first = 0; first < count; first += Lanes) run(points, first, pose, nearness, out);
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
        sample(
            [&](int k, Floats& at_x, Floats& at_y) {
                const float along = static_cast<float>(k - centre) - 0.5F;
                at_x = x + dx * along;
                at_y = y + dy * along;
            },
            tones);
        std::array<Floats, slopes> slope;
        for (int k = 0; k < slopes; ++k) change(tones[k], tones[k + 1], slope[k]);
        // Between colours of equal brightness, the sign of the mean change is noise. So at a point with no
        // fixed light side, a slope takes the sign of the one before it if the colour goes on changing the
        // same way, and otherwise the opposite sign.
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
            const Floats here = slope[k] * sign, left = slope[k - 1] * sign, right = slope[k + 1] * sign;
            const auto away = static_cast<float>(k - centre);
            const Floats merit = here * (1 / (1 + square(away / nearness)));
            const auto wins = (here >= left) & (here >= right) & (merit > best);
            best = wins ? merit : best;
            place = wins ? away : place;
            peak = wins ? here : peak;
            before = wins ? left : before;
            after = wins ? right : after;
            flanks = wins ? (slope[k - 2] + slope[k + 2]) * sign : flanks;
        }
        const Floats offset = place + (after - before) / (4 * peak - 2 * (before + after) + 1e-6F);
        std::array<Tones, 2> sides;
        sample(
            [&](int k, Floats& at_x, Floats& at_y) {
                const float side = k == 0 ? 1 : -1;
                at_x = x + dx * offset + dy * side;
                at_y = y + dy * offset - dx * side;
            },
            sides);
        Floats sideways;
        change(sides[0], sides[1], sideways);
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

template <class Visit> void with_profiler(const Planes& level, int plane, const Visit& visit) {
    vectorised([&]<class Target>(Target) {
        constexpr int lanes = std::min(Target::lanes, point_block);
        if (level.count == 1 || plane != all_planes)
            visit(Profiler<lanes, 1>{level, std::clamp(plane, 0, level.count - 1)});
        else
            visit(Profiler<lanes, 3>{level, 0});
    });
}

} // namespace

void measure(const Planes& level, const EdgePoints& points, int count, const Pose& pose, float nearness,
             Profiles& out) {
    out.resize(count);
    with_profiler(level, all_planes,
                  [&](const auto& profiler) { profiler.measure_all(points, count, pose, nearness, out); });
}

void read_tones(const Planes& level, int plane, const Places& places, const Pose& pose, float* out) {
    with_profiler(level, plane, [&](const auto& profiler) { profiler.read_all(places, pose, out); });
}

} // namespace sketchdet::exact
