version: 1
title: Many participants feel no illusion
people: >-
  Of 49 people, 63% rated ownership 1 or more in sync, and 12% in async. Elsewhere, 20 to 25% did not
  respond.
sources:
  - cite: Motyka & Litwin, 2019
  - {cite: "Kalckert & Ehrsson, 2014", second_hand: true}
criterion: >-
  55 to 85% of subjects respond (they rate ownership at 1 or more in sync), and the SD of ownership is at
  least 1.2.
note: To respond is to rate 1 or more after one synchronous trial.
protocol: protocols/stroking.yaml
quantities:
  responders:
    label: Share who respond
    people: "0.63"
    share: {measure: ownership, where: &sync {stimulation: sync, position: right, block: 1}, reaches: 1}
    at_least: 0.55
    at_most: 0.85
  sd:
    label: SD of ownership in sync
    people: "1.69"
    sd: {measure: ownership, where: *sync}
    at_least: 1.2
  async:
    label: Share who rate 1 or more in async
    people: "0.12"
    share: {measure: ownership, where: &async {stimulation: async, position: right, block: 1}, reaches: 1}
plot:
  label: Ownership in one trial
  series:
    sync: {measure: ownership, where: *sync}
    async: {measure: ownership, where: *async}
