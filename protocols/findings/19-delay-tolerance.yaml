version: 1
title: Agency tolerates longer delays than ownership
people: >-
  With a moving virtual hand, ownership was rated above 0 at delays of 90 and 190 ms, and not significantly so at
  longer ones. Agency was weaker but still above 0 from 290 to 490 ms. At 590 ms, ownership was below 0 and agency
  was near 0.
sources:
  - {cite: "Ismail & Shimada, 2016", second_hand: true}
criterion: >-
  Ownership is above 0 at 190 ms, below 0.5 on average from 290 to 490 ms, and below 0 at 590 ms. Agency is above 0
  at 490 ms, and below 1 at 590 ms. Both are clearly lower from 290 to 490 ms than at the shorter delays.
note: The limits of 0.5 and 1 are our allowance for means that did not differ significantly from 0.
protocol: protocols/moving-delays.yaml
quantities:
  ownership_short:
    label: Ownership at 190 ms
    people: above 0
    mean: {measure: ownership, where: {delay_s: 0.19}}
    above: 0
  ownership_medium:
    label: Ownership from 290 to 490 ms
    mean: {measure: ownership, where: &medium {delay_s: [0.29, 0.39, 0.49]}}
    below: 0.5
  ownership_long:
    label: Ownership at 590 ms
    people: below 0
    mean: {measure: ownership, where: {delay_s: 0.59}}
    below: 0
  ownership_loss:
    label: Ownership, up to 190 ms minus 290 to 490 ms
    mean: {measure: ownership, where: &short {delay_s: [0.09, 0.19]}, minus: *medium}
    above: 0
    clearly: true
  agency_medium:
    label: Agency at 490 ms
    people: above 0
    mean: {measure: agency, where: {delay_s: 0.49}}
    above: 0
  agency_long:
    label: Agency at 590 ms
    people: near 0
    mean: {measure: agency, where: {delay_s: 0.59}}
    below: 1
  agency_loss:
    label: Agency, up to 190 ms minus 290 to 490 ms
    mean: {measure: agency, where: *short, minus: *medium}
    above: 0
    clearly: true
plot:
  label: Rating
  along: delay_s
  across: Delay (s)
  series:
    ownership: {measure: ownership}
    agency: {measure: agency}
