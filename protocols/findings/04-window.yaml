version: 1
title: Ownership has a temporal binding window
people: >-
  After six taps in 12 s, 15 people who were chosen for feeling the illusion said "yes, mine" on .93 of trials with
  no delay, on .13 at −500 ms and on .10 at +500 ms.
sources:
  - cite: Chancel, Ehrsson & Ma, 2022
criterion: >-
  Among responders, the proportion of "yes" answers is at least .85 with no delay, at most .25 at ±500 ms, and
  between .15 and .85 at some intermediate delay.
note: Responders are chosen beforehand, by a mean rating of 1 or more after ordinary synchronous stroking.
protocol: protocols/window.yaml
among: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}, reaches: 1}
quantities:
  together:
    label: Yes at 0 ms
    people: "0.93"
    mean: {measure: owned, where: {delay_s: 0}}
    at_least: 0.85
  touch_first:
    label: Yes at −500 ms
    people: "0.13"
    mean: {measure: owned, where: {delay_s: -0.5}}
    at_most: 0.25
  sight_first:
    label: Yes at +500 ms
    people: "0.10"
    mean: {measure: owned, where: {delay_s: 0.5}}
    at_most: 0.25
  early_300:
    label: Yes at −300 ms
    mean: {measure: owned, where: {delay_s: -0.3}}
    at_least: 0.15
    at_most: 0.85
    any_of: between
  early_150:
    label: Yes at −150 ms
    mean: {measure: owned, where: {delay_s: -0.15}}
    at_least: 0.15
    at_most: 0.85
    any_of: between
  late_150:
    label: Yes at +150 ms
    mean: {measure: owned, where: {delay_s: 0.15}}
    at_least: 0.15
    at_most: 0.85
    any_of: between
  late_300:
    label: Yes at +300 ms
    mean: {measure: owned, where: {delay_s: 0.3}}
    at_least: 0.15
    at_most: 0.85
    any_of: between
plot:
  label: Share of yes
  along: delay_s
  across: Touch minus sight (s)
  series:
    responders: {measure: owned}
