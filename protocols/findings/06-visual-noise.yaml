version: 1
title: Visual noise widens the window
people: At ±500 ms, people said "yes, mine" on .12, .20 and .28 of trials with 0, 30 and 50% visual noise.
sources:
  - cite: Chancel, Ehrsson & Ma, 2022
criterion: >-
  "Yes" answers at ±500 ms increase with each level of visual noise.
protocol: protocols/noise.yaml
quantities:
  clear:
    label: Yes with no noise
    people: "0.12"
    mean: {measure: owned, where: {visual_noise: 0}}
  some:
    label: Yes with 30% noise
    people: "0.20"
    mean: {measure: owned, where: {visual_noise: 0.3}}
  much:
    label: Yes with 50% noise
    people: "0.28"
    mean: {measure: owned, where: {visual_noise: 0.5}}
  first_step:
    label: Rise from 0 to 30%
    people: "0.08"
    difference: [some, clear]
    above: 0
    clearly: true
  second_step:
    label: Rise from 30 to 50%
    people: "0.08"
    difference: [much, some]
    above: 0
    clearly: true
plot:
  label: Share of yes at ±500 ms
  along: visual_noise
  across: Visual noise
  series:
    all: {measure: owned}
