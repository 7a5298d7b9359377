version: 1
title: Control items are rated above the floor, and follow ownership
people: In 58 people, control items were rated −1.4 (SD 1.5), and correlated with ownership with r = .49.
sources:
  - cite: Litwin, Zybura & Motyka, 2020
criterion: The mean control rating is within 0.5 of −1.4, and correlates with ownership with r from .25 to .7.
note: Each subject’s ratings are the means of the two synchronous trials of finding D.
protocol: protocols/retest.yaml
quantities:
  control: {label: Control rating, people: "−1.4", mean: &control {measure: control}, at_least: -1.9, at_most: -0.9}
  r:
    label: r with ownership
    people: "0.49"
    correlation: [*control, &ownership {measure: ownership}]
    at_least: 0.25
    at_most: 0.7
observed:
  label: Rating
  cells:
    control: {<<: *control, mean: -1.4, sd: 1.5, subjects: 58}
plot:
  label: Control rating
  against: *ownership
  across: Ownership
  series: {sync: *control}
