version: 1
title: The ownership window is wider than the simultaneity window, and they correlate
people: >-
  In the same 46 people, the median width was 154 ms for ownership and 132 ms for simultaneity, and the two widths
  correlated with r = .56. The tasks were paired by the order of the rows in the published data.
sources:
  - cite: D’Angelo, Lanfranco, Chancel & Ehrsson, 2026, Experiment 2, CC BY 4.0
criterion: Among responders, the ownership window is wider, and the two widths correlate with r from .3 to .75.
note: A width is the SD of a Gaussian curve that is fitted to one subject’s proportions of “yes”.
protocol: protocols/taps.yaml
among: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}, reaches: 1}
quantities:
  ownership:
    label: Median ownership width
    unit: ms
    people: "154"
    quantile:
      <<: &ownership {measure: owned, per_subject: width, along: delay_s, times: 1000}
      probability: 0.5
  simultaneity:
    label: Median simultaneity width
    unit: ms
    people: "132"
    quantile:
      <<: &simultaneity
        {protocol: protocols/simultaneity.yaml, measure: simultaneous, per_subject: width, along: delay_s, times: 1000}
      probability: 0.5
  wider:
    label: Ownership minus simultaneity
    unit: ms
    people: "22"
    difference: [ownership, simultaneity]
    above: 0
    clearly: true
  r: {label: r of the two widths, people: "0.56", correlation: [*ownership, *simultaneity], at_least: 0.3, at_most: 0.75}
observed:
  label: Width (ms)
  cells:
    ownership: {<<: *ownership, mean: 164.1, sd: 35.0, subjects: 46}
    simultaneity: {<<: *simultaneity, mean: 133.6, sd: 23.8, subjects: 46}
plot:
  label: Ownership width (ms)
  against: *simultaneity
  across: Simultaneity width (ms)
  series: {responders: *ownership}
