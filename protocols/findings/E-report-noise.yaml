version: 1
title: Successive localizations of a resting hand differ little
people: >-
  Five successive reports of the position of a hidden, resting hand had an SD of 0.71 cm, on average over 30 people
  and eight sets of reports. The variability of drift in finding D is therefore not report noise alone.
sources:
  - cite: Rana, Butler, Gandevia & Héroux, 2020, MIT licence
criterion: The SD of five successive reports is within a factor of 1.3 of 0.71 cm.
note: The figures are from the study’s two location tasks, whose unit was taken to be cm.
protocol: protocols/reports.yaml
quantities:
  sd: {label: SD of five reports, unit: cm, people: "0.71", mean: &sd {measure: pre_sd_cm}}
  factor: {label: Over people’s, ratio: [sd, 0.71], at_least: 0.7692, at_most: 1.3}
observed:
  label: SD of five reports (cm)
  cells:
    resting hand: {<<: *sd, mean: 0.71, sd: 0.15, subjects: 30}
