// The one queue of candidates. It hands out the peaks of all labels in waves, the most promising first.
//
// Each pose grid may try only so many peaks, and more for each object that it finds, so a crowd is counted in
// full. That allowance does not depend on the other labels, on the threads or on the least score wanted.
#pragma once

#include "exact/match.h"
#include "exact/peaks.h"

namespace sketchdet::exact {

struct QueueOptions {
    float least_response;   // Of a model's scan score on its own picture, for a peak.
    float reach;            // In diagonals: how far an object may have moved since an earlier detection.
    float tries;            // Peaks that a grid may try...
    float tries_per_room;   // ...and more for each object that the photo has room for...
    float tries_per_find;   // ...and for each that it finds.
    float outline_factor;   // On those, for an outline against an unknown ground, which peaks more by chance.
    float screened_per_try; // The peaks whose appearance is looked at, to choose each one that is tried.
    float appearance_weight; // In a peak's priority. The rest is its scan score.
    float least_priority;    // Of a peak that is tried, except for the best of each grid.
    float wave_step;         // The range of priorities in one wave.
    float flawless_score;    // No peak is tried that lies on a match of this score and is clearly worse.
    float restart_coverage;  // From this on, the best imperfect matches of a plan start again.
};

struct Candidate {
    int plan;
    int line; // The grid that gave it, or -1 for an earlier pose or a restart.
    Pose pose;
    float priority; // From 0 to about 1.
    float first_diagonal_px;
    float to_beat = 0; // The coverage of the match that it restarts.
};

class Queue {
  public:
    Queue(const Photo& photo, const Request& request, std::vector<GridPeaks> found,
          const QueueOptions& options, const ColourOptions& colours, int threads);

    // The next wave. It is empty when the search is over.
    [[nodiscard]] std::vector<Candidate> next();
    // Tells the queue what a candidate came to.
    void report(const Candidate& candidate, const Match& match);

  private:
    struct Line {
        GridPeaks found;
        float allowance, tried = 0;
        int screened = 0;
        std::vector<Candidate> waiting{}; // The best is last.
    };
    struct Flawless {
        int plan;
        const EdgeModel* edges;
        InversePose back;
        Box box;
        float priority, unexplained_px;
    };

    struct Imperfect {
        Candidate candidate; // With the pose and the coverage that it came to.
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
    std::vector<Line> lines;
    std::vector<Flawless> flawless;
    PlaceIndex flawless_places;
    std::vector<Imperfect> imperfect;
    float floor = 1; // Of the priorities in the current wave.
    bool has_started = false;
};

} // namespace sketchdet::exact
