version: 1
title: Ownership and agency dissociate
people: >-
  Passive movement abolished agency and left ownership intact. An anatomically implausible posture lowered
  ownership, and did not eliminate agency.
sources:
  - {cite: "Kalckert & Ehrsson, 2012", second_hand: true}
criterion: >-
  Passive movement lowers agency by at least 1.5, to below 1, and ownership stays above 0. A hand turned by 180°
  lowers ownership by at least 1, and agency stays at 1 or more. Each change lowers its own rating clearly more
  than the other rating.
note: Ratings are from −3 to 3, and 1 or more counts as agreement. The study's participants lifted a finger.
protocol: protocols/moving-postures.yaml
quantities:
  passive_agency:
    label: Agency, passive
    mean: {measure: agency, where: &passive {movement: passive, turn_deg: 0}}
    below: 1
  passive_ownership:
    label: Ownership, passive
    mean: {measure: ownership, where: *passive}
    above: 0
  passive_agency_loss:
    label: Agency, active minus passive
    mean: {measure: agency, where: &active {movement: active, turn_deg: 0}, minus: *passive}
    at_least: 1.5
  passive_ownership_loss:
    label: Ownership, active minus passive
    mean: {measure: ownership, where: *active, minus: *passive}
  passive_selectivity:
    label: Passive movement lowers agency more by
    difference: [passive_agency_loss, passive_ownership_loss]
    above: 0
    clearly: true
  turned_agency:
    label: Agency, turned
    mean: {measure: agency, where: &turned {movement: active, turn_deg: 180}}
    at_least: 1
  turned_ownership_loss:
    label: Ownership, aligned minus turned
    mean: {measure: ownership, where: *active, minus: *turned}
    at_least: 1
  turned_agency_loss:
    label: Agency, aligned minus turned
    mean: {measure: agency, where: *active, minus: *turned}
  turned_selectivity:
    label: Turning lowers ownership more by
    difference: [turned_ownership_loss, turned_agency_loss]
    above: 0
    clearly: true
plot:
  label: Rating
  along: movement
  across: Movement
  series:
    ownership: {measure: ownership, where: {turn_deg: 0}}
    agency: {measure: agency, where: {turn_deg: 0}}
    "ownership, turned": {measure: ownership, where: {turn_deg: 180}}
    "agency, turned": {measure: agency, where: {turn_deg: 180}}
