version: 1
title: The proprioceptive drift of one trial is noisy
people: >-
  In 58 people, the drift of a single trial at the near distance had an SD of 2.2 to 2.5 cm, a retest correlation of
  .37 and a skewness of 0.9.
sources:
  - cite: Litwin, Zybura & Motyka, 2020
criterion: The SD is within a factor of 1.3 of 2.35 cm, and the retest correlation is from .2 to .6.
note: The study’s near distance was taken as 8 cm, and its stroking as 30 s. 2.35 cm is the middle of its SDs.
protocol: protocols/retest.yaml
quantities:
  sd: {label: SD of one trial, unit: cm, people: 2.2 to 2.5, sd: &first {measure: drift_cm, where: {block: 1}}}
  sd_factor: {label: Factor between the SDs, error: sd_factor, at_most: 1.3}
  retest:
    label: Retest r
    people: "0.37"
    correlation: [*first, &second {measure: drift_cm, where: {block: 2}}]
    at_least: 0.2
    at_most: 0.6
  skewness: {label: Skewness, people: "0.9", skewness: *first}
observed:
  label: Drift (cm)
  cells:
    one trial: {<<: *first, sd: 2.35, subjects: 58}
plot:
  label: Second trial (cm)
  against: *first
  across: First trial (cm)
  series: {drift: *second}
