version: 1
title: Proprioceptive acuity hardly predicts ownership
people: Over people, proprioceptive acuity and ownership correlated with r = .09 in one study, and r = .00 in another.
sources:
  - cite: Motyka & Litwin, 2019
  - cite: Litwin, Zybura & Motyka, 2020
criterion: Across subjects, the SD of localizations and ownership in sync correlate with r from −0.25 to 0.25.
note: >-
  The limits are about the 95% interval of the two studies together, for either sign. Each subject's SD is the mean of
  four sets of five localizations. An agent whose subjects all have the same acuity passes too.
protocol: protocols/acuity.yaml
quantities:
  r:
    label: r
    people: 0.09 and 0.00
    correlation:
      - &variability {measure: pre_sd_cm}
      - &ownership {measure: ownership}
    at_least: -0.25
    at_most: 0.25
plot:
  label: Ownership
  against: *variability
  across: SD of localizations (cm)
  series: {sync: *ownership}
