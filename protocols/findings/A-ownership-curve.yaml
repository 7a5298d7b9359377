version: 1
title: The ownership curve matches people’s
people: >-
  46 people who had been screened for the illusion said whether a rubber hand felt like their own, after six taps
  at one of nine delays, in 15 trials a delay.
sources:
  - cite: D’Angelo, Lanfranco, Chancel & Ehrsson, 2026, Experiment 2, CC BY 4.0
criterion: >-
  Among responders, the RMSE of the nine means is at most .04, and each between-subject SD is within a factor of 1.5
  of people’s.
note: Responders are chosen as in finding 4.
protocol: protocols/taps.yaml
among: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}, reaches: 1}
observed:
  label: Proportion of “mine”
  across: Touch minus sight (ms)
  cells:
    "−400": {measure: owned, where: {delay_s: -0.4}, mean: 0.070, sd: 0.087, subjects: 46}
    "−300": {measure: owned, where: {delay_s: -0.3}, mean: 0.184, sd: 0.110, subjects: 46}
    "−200": {measure: owned, where: {delay_s: -0.2}, mean: 0.430, sd: 0.121, subjects: 46}
    "−100": {measure: owned, where: {delay_s: -0.1}, mean: 0.771, sd: 0.105, subjects: 46}
    "0": {measure: owned, where: {delay_s: 0}, mean: 0.945, sd: 0.053, subjects: 46}
    "100": {measure: owned, where: {delay_s: 0.1}, mean: 0.704, sd: 0.123, subjects: 46}
    "200": {measure: owned, where: {delay_s: 0.2}, mean: 0.409, sd: 0.135, subjects: 46}
    "300": {measure: owned, where: {delay_s: 0.3}, mean: 0.174, sd: 0.116, subjects: 46}
    "400": {measure: owned, where: {delay_s: 0.4}, mean: 0.055, sd: 0.071, subjects: 46}
quantities:
  rmse: {label: RMSE of the means, error: means, at_most: 0.04}
  sd_factor: {label: Largest factor between SDs, error: sd_factor, at_most: 1.5}
