// The queue of candidates to fit. It hands out the peaks of all labels in waves, the most promising first.
//
// Each pose grid has an allowance of peaks that it may try. Each object that it finds raises the allowance,
// so a crowd is counted in full. The allowance does not depend on the other labels, on the threads or on the
// least score wanted.
#pragma once

#include "exact/match.h"
#include "exact/peaks.h"

namespace sketchdet::exact {

// detect/exact/settings.py gives the value and meaning of each field.
struct QueueOptions {
    float least_response, near_reach;
    float tries, tries_per_room, tries_per_find, outline_factor, screened_per_try;
    float appearance_weight, least_priority, wave_step;
    float flawless_score, restart_coverage;
    int most_restarted;
    float least_coverage_gain;
};

struct Candidate {
    int plan;
    // The index of the pose grid that gave it, or -1 for an earlier pose or a restart.
    int grid;
    Pose pose;
    float priority; // From 0 to about 1.
    float first_diagonal_px;
    // For a restart, the coverage of the match that it came from.
    float to_beat = 0;
};

class Queue {
  public:
    Queue(const Photo& photo, const Request& request, std::vector<GridPeaks> found,
          const QueueOptions& options, const ColourOptions& colours, int threads);

    // The next wave. It is empty when the search is over.
    [[nodiscard]] std::vector<Candidate> next();
    // Tells the queue which match a candidate led to.
    void report(const Candidate& candidate, const Match& match);

  private:
    // The peaks of one pose grid, and how many of them it may try and has tried.
    struct GridQueue {
        GridPeaks found;
        float allowance = 0, tried = 0;
        int screened = 0;
        std::vector<Candidate> waiting; // The best is last.
    };
    // A match that scores so well that weaker peaks on it are skipped.
    struct Flawless {
        int plan;
        const EdgeModel* edges;
        InversePose back;
        Box box;
        float priority, unexplained_px;
    };

    struct Imperfect {
        // With the pose and the coverage of its match.
        Candidate candidate;
        float chance;
    };

    void restart(std::vector<Candidate>& wave);
    void screen(int number);
    void take(int number, std::vector<Candidate>& wave);
    [[nodiscard]] bool is_explained(const Candidate& candidate, const PoseGrid& grid,
                                    std::vector<int>& near) const;

    const Photo& photo;
    const Request& request;
    const QueueOptions& options;
    const ColourOptions& colours;
    int threads;
    std::vector<GridQueue> grids;
    std::vector<Flawless> flawless;
    PlaceIndex flawless_places;
    std::vector<Imperfect> imperfect;
    float floor = 1; // The least priority in the current wave.
    bool has_started = false;
};

} // namespace sketchdet::exact
