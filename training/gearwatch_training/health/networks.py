"""The TCNAE. Its sequence runs along the frequency axis, from the lowest band to the highest."""

import torch
from torch import Tensor, nn

from gearwatch.core.condition.health_index import INPUT_LENGTH

SPECTRA = 2
WIDTH = 12
LATENT = 8
KERNEL = 3
DILATIONS = (1, 3, 9)


class CausalBlock(nn.Module):
    """Activation(x + f(x)), where f is two dilated causal convolutions. As 2-D of height 1 they serve faster."""

    def __init__(self, inputs: int, dilation: int) -> None:
        super().__init__()
        padding = nn.ZeroPad2d(((KERNEL - 1) * dilation, 0, 0, 0))
        self.transform = nn.Sequential(
            padding,
            nn.Conv2d(inputs, WIDTH, (1, KERNEL), dilation=(1, dilation)),
            nn.ReLU(),
            padding,
            nn.Conv2d(WIDTH, WIDTH, (1, KERNEL), dilation=(1, dilation)),
        )
        self.skip = nn.Identity() if inputs == WIDTH else nn.Conv2d(inputs, WIDTH, 1)

    def forward(self, sequence: Tensor) -> Tensor:
        return torch.relu(self.skip(sequence) + self.transform(sequence))


class TcnEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (SPECTRA, *[WIDTH] * (len(DILATIONS) - 1))
        self.blocks = nn.Sequential(*map(CausalBlock, widths, DILATIONS))
        self.bottleneck = nn.Linear(WIDTH * INPUT_LENGTH, LATENT)

    def forward(self, rise: Tensor) -> Tensor:
        latent: Tensor = self.bottleneck(self.blocks(rise.unsqueeze(2)).flatten(1))
        return latent


class TcnDecoder(nn.Module):
    """A dense layer, a repeat vector, one light TCN block and an MLP."""

    def __init__(self) -> None:
        super().__init__()
        self.expand = nn.Linear(LATENT, WIDTH)
        self.refine = CausalBlock(WIDTH, 1)
        self.mlp = nn.Sequential(nn.Linear(WIDTH * INPUT_LENGTH, 64), nn.ReLU(), nn.Linear(64, SPECTRA * INPUT_LENGTH))

    def forward(self, latent: Tensor) -> Tensor:
        repeated = self.expand(latent)[:, :, None, None].expand(-1, -1, 1, INPUT_LENGTH)
        rise: Tensor = self.mlp(self.refine(repeated).flatten(1)).view(-1, SPECTRA, INPUT_LENGTH)
        return rise


class Autoencoder(nn.Module):
    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder


def tcnae() -> Autoencoder:
    return Autoencoder(TcnEncoder(), TcnDecoder())
