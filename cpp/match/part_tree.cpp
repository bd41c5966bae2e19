#include "match/part_tree.h"

namespace sketchdet {

std::vector<int> choose_placements(std::span<const PartModel::Part> parts,
                                   std::span<const std::vector<Placement>> placements, float joint_cost) {
    std::vector<std::vector<Placement>> totals(placements.begin(), placements.end());
    // The best placement of a part and its subtree, given where its parent puts the joint.
    const auto best = [&](std::size_t part, const Affine* parent) {
        const Point joint = parts[part].joint;
        std::pair<float, int> least{infinity, 0};
        for (int k = 0; k < std::ssize(totals[part]); ++k) {
            const Placement& placement = totals[part][k];
            least = std::min(
                least,
                {placement.cost +
                     (parent != nullptr ? joint_cost * norm(placement.map(joint) - (*parent)(joint)) : 0),
                 k});
        }
        return least;
    };
    for (std::size_t part = parts.size() - 1; part > 0; --part)
        for (Placement& parent : totals[parts[part].parent]) parent.cost += best(part, &parent.map).first;
    std::vector<int> chosen{best(0, nullptr).second};
    for (std::size_t part = 1; part < parts.size(); ++part)
        chosen.push_back(best(part, &totals[parts[part].parent][chosen[parts[part].parent]].map).second);
    return chosen;
}

} // namespace sketchdet
