"""Rank 1 of three fails, in the midst of a job."""

import os
import time

import edgewise as ew
import torch
from shards import draw, draw_edges, make_shard


def run_with(fault):
    shard = make_shard(draw_edges())
    x = draw(shard.num_nodes, 4)
    shard.mean(shard.send_u_recv(x))
    ew.set_timeout(2)
    if ew.get_rank() == 1:
        fault(shard, x)
    shard.mean(shard.send_u_recv(x))


def dies():
    run_with(lambda shard, x: os._exit(3))


def stalls():
    run_with(lambda shard, x: time.sleep(4) or os._exit(3))


def skips_an_exchange():
    run_with(lambda shard, x: shard.mean(x))


def sends_other_rows():
    run_with(lambda shard, x: shard.gather(x[:, :3]))


def evaluates_alone():
    run_with(torch.no_grad()(lambda shard, x: shard.send_u_recv(x)))
