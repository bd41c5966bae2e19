// Weighted least-squares affine map between point pairs, held towards a similarity so that few or
// collinear points still give a sane answer.
#pragma once

#include "base/geometry.h"

namespace sketchdet {

class AffineFit {
  public:
    void add(Point from, Point to, float weight = 1) {
        const Point p = from * weight;
        total_ += weight;
        from_ = from_ + p;
        to_ = to_ + to * weight;
        spread_ += dot(p, from);
        shape_ = shape_ + times(p, from);
        along_ = along_ + times(conjugate(p), to);
        across_ = across_ + times(p, to);
    }

    // `stiffness` resists shear and unequal stretch: 0 is free, and a large value gives a similarity.
    [[nodiscard]] Affine solve(float stiffness) const {
        if (total_ <= 0) return {};
        const Point from = from_ * (1 / total_), to = to_ * (1 / total_);
        const float anchor = 1e-5F * total_; // Keeps the identity where the points coincide.
        const float spread = std::max(spread_ - dot(from_, from), 0.F) + anchor;
        const Point shape = shape_ - times(from_, from);
        const Point along = along_ - times(conjugate(from_), to) + Point{anchor, 0};
        const Point across = across_ - times(from_, to);
        const Point skew = (across - times(shape, along) * (1 / spread)) *
                           (1 / (spread * (1 + stiffness) - norm2(shape) / spread));
        const Point rotor = (along - times(conjugate(shape), skew)) * (1 / spread);
        Affine map{rotor.x + skew.x, skew.y - rotor.y, 0, rotor.y + skew.y, rotor.x - skew.x, 0};
        const Point shift = to - map.linear(from);
        map.x = shift.x;
        map.y = shift.y;
        return map;
    }

  private:
    static Point times(Point a, Point b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
    static Point conjugate(Point a) { return {a.x, -a.y}; }

    // Sums over the pairs (p, q), read as complex numbers: spread is |p|^2, shape is p * p, along is
    // conj(p) * q, and across is p * q. The map is solved for as z -> rotor * z + skew * conj(z).
    float total_ = 0, spread_ = 0;
    Point from_, to_, shape_, along_, across_;
};

} // namespace sketchdet
