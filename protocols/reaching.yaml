# Reaching to a goal that is given only as an image, with the deep agent, which needs the `deep` extra.
version: 1
name: reaching
paradigm: reaching
seed: 0

reaching:
  hand: left
  duration_s: 8
  close_deg: [1, 8]           # the range of each joint's rotation to the goal, in either direction
  far_deg: [8, 18]
  tolerance_cm: 1             # the hand has settled once it stays within this distance

design:
  repetitions: 40             # targets of each range

agent:
  model: deep
  parameters:
    visual_model: decoder     # or vae
    lattice_deg: 0.5          # the decoder cache's grid spacing; feedback corrects errors, so it can be coarse
    lattice_aspect: 3
    ownership_prior: 1        # the arm in view is the agent's own
  spread:                     # between-subject SDs on the log scale
    visual_variance: 0.35
    goal_variance: 0.1

simulation:
  subjects: 1
  trace_hz: 10
