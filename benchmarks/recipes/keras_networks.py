"""The recipes' networks in Keras. The tests check that each computes what foretell's does from the same weights."""

import os
from collections.abc import Sequence
from typing import Any

os.environ["KERAS_BACKEND"] = "jax"

import keras
import numpy as np
from keras import layers

CELLS = {"rnn": layers.SimpleRNN, "lstm": layers.LSTM, "gru": layers.GRU}


def mlp(inputs: int, hidden: Sequence[int], outputs: int = 1) -> keras.Model:
    dense = [layers.Dense(width, "relu") for width in hidden]
    return keras.Sequential([keras.Input((inputs,)), *dense, layers.Dense(outputs)])


def recurrent(
    window: tuple[int, int], cell: str, units: Sequence[int] = (64,), outputs: int = 1, bidirectional: bool = False
) -> keras.Model:
    stack = [CELLS[cell](width, return_sequences=at < len(units)) for at, width in enumerate(units, 1)]
    stack = [layers.Bidirectional(layer) if bidirectional else layer for layer in stack]
    head = [layers.Dense(16, "relu"), layers.Dropout(0.15), layers.Dense(outputs)]
    return keras.Sequential([keras.Input(window), *stack, *head])


def cnn_bilstm_attention(window: tuple[int, int], outputs: int = 1) -> keras.Model:
    x = given = keras.Input(window)
    for filters in (64, 128, 256):
        x = layers.Conv1D(filters, 3, padding="same", activation="relu")(x)
        x = layers.Dropout(0.2)(layers.MaxPooling1D(2)(x))
    x = layers.Bidirectional(layers.LSTM(128, dropout=0.5, return_sequences=True))(x)
    weights = layers.Permute((2, 1))(layers.Dense(x.shape[1], "softmax")(layers.Permute((2, 1))(x)))
    x = layers.Dense(64, "relu")(layers.Flatten()(layers.Multiply()([x, weights])))
    return keras.Model(given, layers.Dense(outputs)(layers.Dropout(0.5)(x)))


def seq2seq(window: tuple[int, int], future: tuple[int, int], targets: int = 1, units: int = 100) -> keras.Model:
    given = [keras.Input(window), keras.Input(future)]
    output, *state = layers.LSTM(units, return_state=True)(given[0])
    x = layers.Concatenate()([layers.RepeatVector(future[0])(output), given[1]])
    x = layers.LSTM(units, return_sequences=True)(x, initial_state=state)
    return keras.Model(given, layers.Dense(targets)(x))


def windows(rows: np.ndarray, length: int) -> np.ndarray:
    """Every run of this many rows: (runs, length, ...)."""
    return rows[np.arange(len(rows) - length + 1)[:, None] + np.arange(length)]


def fit(model: keras.Model, x: Any, y: np.ndarray, learning_rate: float = 1e-3, **options: int) -> keras.Model:
    """In Keras's fastest way: an epoch's whole batches in one execution, unless it has convolutions.

    Inside a compiled loop, those made training four times slower.
    """
    convolves = any(isinstance(layer, layers.Conv1D) for layer in model.layers)
    whole_batches = 1 if convolves else max(len(y) // options["batch_size"], 1)
    model.compile(keras.optimizers.Adam(learning_rate), "mse", steps_per_execution=whole_batches)
    model.fit(x, y, verbose=0, **options)
    model.steps_per_execution = 1  # with more, predict_on_batch takes its batch for a stack of batches
    return model
