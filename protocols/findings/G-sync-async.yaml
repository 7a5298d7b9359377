version: 1
title: Ownership in sync hardly predicts ownership in async
people: In 49 people, ownership after synchronous and after asynchronous stroking correlated with r = .17.
sources:
  - cite: Motyka & Litwin, 2019
criterion: Across subjects, ownership in sync and in async correlate with r below .45.
note: Each rating is from one trial.
protocol: protocols/stroking.yaml
quantities:
  r:
    label: r
    people: "0.17"
    correlation:
      - &sync {measure: ownership, where: {stimulation: sync, position: right, block: 1}}
      - &async {measure: ownership, where: {stimulation: async, position: right, block: 1}}
    below: 0.45
observed:
  label: Ownership
  cells:
    sync: {<<: *sync, mean: 0.98, sd: 1.69, subjects: 49}
    async: {<<: *async, mean: -1.33, sd: 1.62, subjects: 49}
plot:
  label: Ownership in async
  against: *sync
  across: Ownership in sync
  series: {subjects: *async}
