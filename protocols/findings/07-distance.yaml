version: 1
title: Ownership decreases with distance
people: >-
  The illusion weakens beyond about 30 cm (Lloyd), and changes little up to 24 cm (Motyka and Litwin). Zopf and
  colleagues found no lateral limit.
sources:
  - {cite: "Lloyd, 2007", second_hand: true}
  - cite: Motyka & Litwin, 2019
  - {cite: "Zopf, Savage & Williams, 2010", second_hand: true}
criterion: Ownership at 45 cm is at least 1 point lower than at 15 cm.
protocol: protocols/distances.yaml
quantities:
  near:
    label: Ownership at 15 cm
    mean: {measure: ownership, where: {offset_cm: 15}}
  far:
    label: Ownership at 45 cm
    mean: {measure: ownership, where: {offset_cm: 45}}
  fall:
    label: Fall from 15 to 45 cm
    difference: [near, far]
    at_least: 1
plot:
  label: Ownership
  along: offset_cm
  across: Distance (cm)
  series:
    sync: {measure: ownership}
