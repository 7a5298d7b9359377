version: 1
title: The simultaneity curve matches people’s
people: >-
  The same 46 people said whether the seen and the felt taps were simultaneous, in 15 trials a delay.
sources:
  - cite: D’Angelo, Lanfranco, Chancel & Ehrsson, 2026, Experiment 2, CC BY 4.0
criterion: >-
  Among responders, the RMSE of the nine means is at most .04, and each between-subject SD is within a factor of 1.5
  of people’s.
note: Responders are chosen as in finding 4. Subjects judge one flash and one touch.
protocol: protocols/simultaneity.yaml
among: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}, reaches: 1}
observed:
  label: Proportion of “simultaneous”
  across: Touch minus sight (ms)
  cells:
    "−400": {measure: simultaneous, where: {delay_s: -0.4}, mean: 0.028, sd: 0.046, subjects: 46}
    "−300": {measure: simultaneous, where: {delay_s: -0.3}, mean: 0.106, sd: 0.096, subjects: 46}
    "−200": {measure: simultaneous, where: {delay_s: -0.2}, mean: 0.332, sd: 0.139, subjects: 46}
    "−100": {measure: simultaneous, where: {delay_s: -0.1}, mean: 0.745, sd: 0.136, subjects: 46}
    "0": {measure: simultaneous, where: {delay_s: 0}, mean: 0.962, sd: 0.046, subjects: 46}
    "100": {measure: simultaneous, where: {delay_s: 0.1}, mean: 0.674, sd: 0.141, subjects: 46}
    "200": {measure: simultaneous, where: {delay_s: 0.2}, mean: 0.271, sd: 0.125, subjects: 46}
    "300": {measure: simultaneous, where: {delay_s: 0.3}, mean: 0.091, sd: 0.077, subjects: 46}
    "400": {measure: simultaneous, where: {delay_s: 0.4}, mean: 0.016, sd: 0.032, subjects: 46}
quantities:
  rmse: {label: RMSE of the means, error: means, at_most: 0.04}
  sd_factor: {label: Largest factor between SDs, error: sd_factor, at_most: 1.5}
