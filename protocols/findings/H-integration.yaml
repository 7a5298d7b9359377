version: 1
title: The felt hand follows a rotated movement part of the way
people: >-
  After one movement with a cursor that was rotated by ±5 or ±15°, the felt direction of the hand followed the
  rotation with a slope of .43 (SD .27) in 18 people. No recalibration lasted into the next movement (.00, SD .09).
sources:
  - cite: Debats, Heuer & Kayser, 2023, Experiment 1, CC0
criterion: The slope of the felt direction on the rotation is .3 to .55.
note: >-
  Subjects see a hand in place of a cursor, in 10 trials a rotation. In the cells, each subject’s mean over the
  rotations is subtracted.
protocol: protocols/rotation.yaml
quantities:
  slope:
    label: Slope
    people: "0.43"
    mean: &slope {measure: drift_deg, per_subject: slope, along: rotation_deg}
    at_least: 0.3
    at_most: 0.55
  sd: {label: SD of the slope, people: "0.27", sd: *slope}
  lasting:
    label: Slope in the next, unseen movement
    people: "0.00"
    mean: {<<: *slope, protocol: protocols/rotation-brief.yaml}
observed:
  label: Felt direction (°)
  across: Rotation of the seen movement (°)
  cells:
    "−15":
      {<<: &centered {measure: drift_deg, minus: {rotation_deg: [-15, -5, 5, 15]}},
       where: {rotation_deg: -15}, mean: -6.17, sd: 4.13, subjects: 18}
    "−5": {<<: *centered, where: {rotation_deg: -5}, mean: -2.55, sd: 2.29, subjects: 18}
    "5": {<<: *centered, where: {rotation_deg: 5}, mean: 2.06, sd: 2.15, subjects: 18}
    "15": {<<: *centered, where: {rotation_deg: 15}, mean: 6.66, sd: 4.60, subjects: 18}
