"""An ML-Agents environment that listens only on loopback. The library's default binds all interfaces."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # ML-Agents imports distutils.
    import grpc
    from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import (
        add_UnityToExternalProtoServicer_to_server,
    )
    from mlagents_envs.environment import UnityEnvironment
    from mlagents_envs.exception import UnityWorkerInUseException
    from mlagents_envs.rpc_communicator import RpcCommunicator, UnityToExternalServicerImplementation


class _LoopbackCommunicator(RpcCommunicator):
    def create_server(self) -> None:
        self.server = grpc.server(ThreadPoolExecutor(max_workers=2), options=(("grpc.so_reuseport", 0),))
        self.unity_to_external = UnityToExternalServicerImplementation()
        add_UnityToExternalProtoServicer_to_server(self.unity_to_external, self.server)
        try:
            self.check_port(self.port)
            self.server.add_insecure_port(f"127.0.0.1:{self.port}")
        except RuntimeError:
            raise UnityWorkerInUseException(self.worker_id) from None
        self.server.start()
        self.is_open = True


class LoopbackEnvironment(UnityEnvironment):
    """A `UnityEnvironment` that binds the loopback address.

    It overrides a private method, because the library has no public option for the address. The library's
    version is pinned, and a test checks the address.
    """

    @staticmethod
    def _get_communicator(worker_id: int, base_port: int, timeout_wait: int) -> Any:
        return _LoopbackCommunicator(worker_id, base_port, timeout_wait)
