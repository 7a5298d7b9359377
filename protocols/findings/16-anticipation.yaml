version: 1
title: The congruency effect precedes the movement, and increases during it
people: >-
  A touch was named more slowly when the light was not where that finger would land. This held before the hand
  moved, and grew through the reach.
sources:
  - cite: Weigert, Lohmann & Butz, 2021
criterion: >-
  The congruency effect is positive at each stimulus onset asynchrony (SOA), and increases from one SOA to the
  next.
protocol: protocols/grasping.yaml
quantities:
  early:
    label: Effect before the movement
    unit: ms
    mean:
      measure: response_time
      where: {congruent: incongruent, soa: early}
      minus: {congruent: congruent}
      times: 1000
    above: 0
    clearly: true
  onset:
    label: Effect at movement onset
    unit: ms
    mean:
      measure: response_time
      where: {congruent: incongruent, soa: onset}
      minus: {congruent: congruent}
      times: 1000
    above: 0
    clearly: true
  midway:
    label: Effect midway
    unit: ms
    mean:
      measure: response_time
      where: {congruent: incongruent, soa: midway}
      minus: {congruent: congruent}
      times: 1000
    above: 0
    clearly: true
  first_rise:
    label: Onset minus early
    unit: ms
    difference: [onset, early]
    above: 0
    clearly: true
  second_rise:
    label: Midway minus onset
    unit: ms
    difference: [midway, onset]
    above: 0
    clearly: true
plot:
  label: Congruency effect (ms)
  along: soa
  series:
    effect: {measure: response_time, where: {congruent: incongruent}, minus: {congruent: congruent}, times: 1000}
