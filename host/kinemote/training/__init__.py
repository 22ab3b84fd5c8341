"""From labelled data to a model."""

from kinemote.training.pipeline import train

__all__ = ["train"]
