"""The registry of built-in agents and environments, by the name that a protocol uses."""

from typing import Any

from .contract import Agent
from .environments.environment import BuiltInEnvironment, Environment
from .environments.unity.environment import UnitySceneEnvironment
from .models.causal_inference import CausalInferenceAgent
from .models.choice import ConflictAgent, LbaAgent
from .models.deep.agent import DeepAgent
from .models.diffusion import DiffusionAgent, FullDiffusionAgent
from .models.embodied.agent import EmbodiedAgent
from .models.free_energy.agent import FreeEnergyAgent
from .models.latent_trait import LatentTraitAgent
from .models.observers import BayesianObserver, FixedCriterionObserver
from .models.psychometric import FallingCurveAgent, RisingCurveAgent, WindowCurveAgent

AGENTS: dict[str, type[Agent[Any]]] = {
    "free_energy": FreeEnergyAgent,
    "embodied": EmbodiedAgent,
    "deep": DeepAgent,
    "causal_inference": CausalInferenceAgent,
    "bayesian_observer": BayesianObserver,
    "fixed_criterion": FixedCriterionObserver,
    "diffusion": DiffusionAgent,
    "latent_trait": LatentTraitAgent,
    "conflict": ConflictAgent,
    "lba": LbaAgent,
    "full_diffusion": FullDiffusionAgent,
    "psychometric_window": WindowCurveAgent,
    "psychometric_rising": RisingCurveAgent,
    "psychometric_falling": FallingCurveAgent,
}
"""The default agent is the first that supports the protocol's paradigm, so append new agents."""
FORMER_DEFAULT_AGENTS = ("deep",)
"""The agents that were a default in an earlier release. A study that began with one of them keeps it."""
ENVIRONMENTS: dict[str, type[Environment[Any]]] = {
    environment.name: environment for environment in (BuiltInEnvironment, UnitySceneEnvironment)
}
