version: 1
title: Proprioceptive drift and ownership correlate only weakly
people: Over people, drift and ownership correlated with r = .38.
sources:
  - cite: Samad, Chung & Shams, 2015
criterion: Across subjects, drift and ownership correlate with r from 0.1 to 0.6.
note: The correlation uses each subject's means of four synchronous trials.
protocol: protocols/stroking.yaml
quantities:
  r:
    label: r
    people: "0.38"
    correlation:
      - &drift {measure: drift_cm, where: {stimulation: sync}}
      - &ownership {measure: ownership, where: {stimulation: sync}}
    at_least: 0.1
    at_most: 0.6
plot:
  label: Drift towards the hand (cm)
  against: *ownership
  across: Ownership
  series: {sync: *drift}
