import threading

import pytest

from yokelab.agent import SimpleAgent
from yokelab.paradigms import Column, InputError

SHORT_TRIALS = {"design.factors.range": ["close"], "design.repetitions": 3, "reaching.duration_s": 0.05}


class TrialCountingAgent(SimpleAgent):
    sees = ()
    columns = {"count": Column(description="Trials so far.")}  # noqa: RUF012

    def __init__(self, subjects, situation):
        super().__init__(subjects, situation)
        self.trials = []

    def start_trial(self):
        self.trials.append(None)
        self.count = len(self.trials)

    def act(self, moment):
        assert not moment.images


class PersistentCountingAgent(TrialCountingAgent):
    has_memory = True


@pytest.mark.parametrize(
    ("agent", "counts"), [(TrialCountingAgent, [1, 1, 1]), (PersistentCountingAgent, [1, 2, 3])]
)
def test_simple_agent_copies_do_not_share_init_state(subject_simulator, agent, counts):
    for tables in subject_simulator(
        "reaching", SHORT_TRIALS | {"agent.model": agent}, slots=(1, 2, 3), trials_only=True
    ):
        assert tables.trials["count"].tolist() == counts


def test_simple_agent_error_names_uncopyable_attribute(subject_simulator):
    class UncopyableAgent(TrialCountingAgent):
        def __init__(self, subjects, situation):
            super().__init__(subjects, situation)
            self.lock = threading.Lock()

    with pytest.raises(InputError, match=r"UncopyableAgent: .*lock.*on the class"):
        subject_simulator("reaching", SHORT_TRIALS | {"agent.model": UncopyableAgent})
