# course.py reads this file line by line: keep one package to a line, and the pip section last.
name: ictlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  # The detector
  - dlib>=20=cpu*
  - faiss-cpu>=1.9
  - filelock>=3.15
  - jinja2>=3.1
  - joblib>=1.4
  - matplotlib-base>=3.9
  - numpy>=2
  - packaging>=24
  - pillow>=11.3
  - platformdirs>=4
  - pytorch-cpu>=2.9
  - safetensors>=0.4
  - scikit-learn>=1.5
  - scipy>=1.13
  - timm>=1.0.15
  - torchvision>=0.24
  - tqdm>=4.66
  # Training
  - pooch>=1.8
  - tensorboard>=2.17
  # The course
  - beautifulsoup4>=4.12
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - nbconvert-core>=7.16
  - nbformat>=5.10
  - pandas>=2.2
  - papermill>=2.6
  - pygments>=2.17
  - scikit-image>=0.24
  # Tests
  - hypothesis>=6.100
  - mypy>=1.13
  - pytest>=8
  - ruff>=0.9
  - setuptools>=77
  - pip
  - pip:
      - av>=19
      - latex2mathml>=3.77
      - onnx>=1.17
      - onnxruntime>=1.22
      - onnxscript>=0.5
      - opencv-python-headless>=4.10
      - pillow-heif>=0.20
      - playwright>=1.48
