"""The Identity Consistency Transformer: model, losses, references and ResNet variants."""
