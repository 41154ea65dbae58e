"""The recipes' networks in PyTorch, for timing a training step."""

from itertools import pairwise

import torch
from torch import Tensor, nn

CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}


class Recurrent(nn.Module):
    def __init__(self, cell: str, columns: int) -> None:
        super().__init__()
        self.cell = CELLS[cell](columns, 64, batch_first=True)
        self.head = nn.Sequential(nn.Linear(64, 16), nn.ReLU(), nn.Dropout(0.15), nn.Linear(16, 1))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.cell(x)[0][:, -1])


class Attentive(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for sizes in pairwise((columns, 64, 128, 256)):
            self.blocks.extend([nn.Conv1d(*sizes, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2), nn.Dropout(0.2)])
        self.dropout, self.lstm = nn.Dropout1d(0.5), nn.LSTM(256, 128, batch_first=True, bidirectional=True)
        self.scores = nn.Linear(3, 3)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(3 * 256, 64), nn.ReLU(), nn.Dropout(0.5), nn.Linear(64, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.lstm(self.dropout(self.blocks(x.mT)).mT)[0].mT
        return self.head(x * self.scores(x).softmax(-1))


class EncoderDecoder(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.encoder = nn.LSTM(columns, 100, batch_first=True)
        self.decoder = nn.LSTM(100 + columns - 1, 100, batch_first=True)
        self.output = nn.Linear(100, 1)

    def forward(self, x: Tensor, future: Tensor) -> Tensor:
        state = self.encoder(x)[1]
        repeated = state[0].swapaxes(0, 1).expand(-1, future.shape[1], -1)
        return self.output(self.decoder(torch.cat([repeated, future], -1), state)[0])


def build(name: str, columns: int) -> nn.Module:
    if name == "mlp":
        return nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 1))
    if name in CELLS:
        return Recurrent(name, columns)
    return EncoderDecoder(columns) if name == "seq2seq" else Attentive(columns)
