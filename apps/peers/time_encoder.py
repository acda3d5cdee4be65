"""usage: time_encoder.py WORKLOAD PyTorch|"ONNX Runtime"

The time that a network with random weights takes to encode an image of 224 x 224, in batches of 16.
"""

import sys
import tempfile

import torch
from torch import Tensor, nn
from workloads import report

BATCH = 16


class Encoder(nn.Module):
    """Pixels from 0 to 255 to features: timm's before the classifier, or transformers' class token."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.is_dinov2 = name == "encode-dinov2"
        if self.is_dinov2:
            from transformers import Dinov2Config, Dinov2Model

            self.network = Dinov2Model(Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518))
        else:
            import timm

            self.network = timm.create_model(name.removeprefix("encode-"), num_classes=0, zero_init_last=False)
        self.eval()

    def forward(self, pixels: Tensor) -> Tensor:
        y = self.network((pixels - 128) / 64)
        return y.last_hidden_state[:, 0] if self.is_dinov2 else y


def time_pytorch(encoder: Encoder, pixels: Tensor) -> None:
    encoder.to(memory_format=torch.channels_last)
    pixels = pixels.contiguous(memory_format=torch.channels_last)
    with torch.inference_mode():
        report(lambda: encoder(pixels), BATCH, 1)


def time_onnx_runtime(encoder: Encoder, pixels: Tensor) -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        torch.onnx.export(encoder, (pixels,), f"{folder}/model.onnx", input_names=["pixels"], dynamo=False)
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
    report(lambda: session.run(None, {"pixels": pixels.numpy()}), BATCH, 1)


if __name__ == "__main__":
    workload, peer = sys.argv[1:]
    time_peer = {"PyTorch": time_pytorch, "ONNX Runtime": time_onnx_runtime}[peer]
    time_peer(Encoder(workload), 255 * torch.rand(BATCH, 3, 224, 224))
