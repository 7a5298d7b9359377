version: 1
title: A sustained rotation recalibrates the felt hand
people: >-
  In blocks of 12 or 24 reaches with a cursor that was rotated by 0, ±15 or ±30°, the felt direction of the unseen
  hand followed the rotation with a slope of .22 (SD .10) in 32 people.
sources:
  - cite: Ruttle, data set Varied_Prop_Adaptation, MIT licence
criterion: The slope of the felt direction on the rotation is .15 to .3.
note: >-
  A subject makes 24 seen movements before each of four localizations a rotation, whereas people localized the hand
  after every reach, about 70 times a rotation. In the cells, each subject’s mean over the rotations is subtracted.
protocol: protocols/rotation-sustained.yaml
quantities:
  slope:
    label: Slope
    people: "0.22"
    mean: &slope {measure: drift_deg, per_subject: slope, along: rotation_deg}
    at_least: 0.15
    at_most: 0.3
  sd: {label: SD of the slope, people: "0.10", sd: *slope}
observed:
  label: Felt direction (°)
  across: Rotation of the seen movement (°)
  cells:
    "−30":
      {<<: &centered {measure: drift_deg, minus: {rotation_deg: [-30, -15, 0, 15, 30]}},
       where: {rotation_deg: -30}, mean: -6.22, sd: 2.53, subjects: 32}
    "−15": {<<: *centered, where: {rotation_deg: -15}, mean: -4.26, sd: 2.23, subjects: 32}
    "0": {<<: *centered, where: {rotation_deg: 0}, mean: 0.27, sd: 2.38, subjects: 32}
    "15": {<<: *centered, where: {rotation_deg: 15}, mean: 4.13, sd: 1.97, subjects: 32}
    "30": {<<: *centered, where: {rotation_deg: 30}, mean: 6.08, sd: 4.31, subjects: 32}
