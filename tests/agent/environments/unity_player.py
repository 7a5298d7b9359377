"""A mock Unity player that implements the ML-Agents protocol in a subprocess with yokelab's renderer."""

import argparse
import io
import os
import struct
import uuid

import grpc
import numpy as np
from mlagents_envs.communicator_objects.observation_pb2 import PNG
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from PIL import Image

from yokelab.paradigms import Arm, Camera
from yokelab.paradigms.render import Renderer

PARAMETERS_CHANNEL = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400")
ENGINE_CHANNEL = uuid.UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
TIME_SCALE = 2
RESET = 1

parser = argparse.ArgumentParser()
parser.add_argument("--mlagents-port", type=int)
parser.add_argument("--size", type=int, default=256)
parser.add_argument("--field-of-view", type=float, default=Camera().field_of_view_deg)
parser.add_argument("--quit-after", type=int, default=-1, help="exit after this many exchanges")
parser.add_argument("--channel-first", action="store_true", help="send uncompressed channel-first images")
parser.add_argument("--needs-time-scale", type=float)
options = parser.parse_args()
renderer = Renderer(Arm(), Camera(field_of_view_deg=options.field_of_view))


def parse_side_channel_parameters(data):
    while data:
        channel, (length,) = uuid.UUID(bytes_le=data[:16]), struct.unpack_from("<i", data, 16)
        body, data = data[20 : 20 + length], data[20 + length :]
        if channel == PARAMETERS_CHANNEL:
            (size,) = struct.unpack_from("<i", body)
            yield body[4 : 4 + size].decode(), struct.unpack_from("<if", body, 4 + size)[1]
        elif channel == ENGINE_CHANNEL and struct.unpack_from("<i", body) == (TIME_SCALE,):
            yield "time_scale", struct.unpack_from("<f", body, 4)[0]


def build_message(pose=None):
    message = UnityMessageProto()
    message.header.status = 200
    if pose is None:
        return message
    brain = message.unity_output.rl_initialization_output.brain_parameters.add(brain_name="Arm?team=0")
    brain.action_spec.num_continuous_actions = 2
    agent, png = message.unity_output.rl_output.agentInfos["Arm?team=0"].value.add(id=0), io.BytesIO()
    image = Image.fromarray(renderer.render(pose[None])[0]).resize((options.size, options.size))
    if options.channel_first:
        observation = agent.observations.add(shape=[1, options.size, options.size])
        observation.float_data.data.extend((np.ravel(image) / 255).tolist())
    else:
        image.convert("RGB").save(png, "png", compress_level=1)  # Unity sends grey as RGB
        shape = [options.size, options.size, 1]
        agent.observations.add(shape=shape, compression_type=PNG, compressed_data=png.getvalue())
    agent.observations.add(shape=[2]).float_data.data.extend(pose)
    return message


channel = grpc.insecure_channel(f"127.0.0.1:{options.mlagents_port}", options=[("grpc.enable_http_proxy", 0)])
exchange = UnityToExternalProtoStub(channel).Exchange
handshake = build_message()
handshake.unity_output.rl_initialization_output.communication_version = "1.5.0"
handshake.unity_output.rl_initialization_output.capabilities.baseRLCapabilities = True
exchange(handshake, wait_for_ready=True, timeout=120)

parameters, pose, reply, exchange_count = {}, np.zeros(2), exchange(build_message()), 0
while reply.header.status == 200:
    if exchange_count == options.quit_after:
        os._exit(1)
    request, exchange_count = reply.unity_input.rl_input, exchange_count + 1
    parameters.update(parse_side_channel_parameters(request.side_channel))
    if options.needs_time_scale not in (None, parameters.get("time_scale")):
        os._exit(1)
    if request.command == RESET:
        pose = np.array([parameters["shoulder_deg"], parameters["elbow_deg"]])
    else:
        velocity = np.array(request.agent_actions["Arm?team=0"].value[0].continuous_actions)
        pose = np.clip(pose + parameters["step_s"] * velocity, -50, 50)
    try:
        reply = exchange(build_message(pose))
    except grpc.RpcError:
        break
