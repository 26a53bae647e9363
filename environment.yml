# For Linux and Windows, with or without a GPU. conda-forge has no CuPy for macOS: use uv there.
#   micromamba create -f environment.yml
#   micromamba run -n wavefronts wavefront lab
name: wavefronts
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9.21,<1
  - beautifulsoup4>=4.13,<5
  - biopython>=1.85,<2
  - cattrs>=25.1
  - cupy>=14,<15
  - filelock>=3.13,<4
  - ipywidgets>=8.1,<9
  - jupyterlab>=4.4,<5
  - llvmlite>=0.50,<0.51
  - markdown-it-py>=3,<5
  - matplotlib-base>=3.9,<4
  - mistune>=3,<4
  - msgspec>=0.20,<1
  - nbgrader>=0.9.5,<0.10
  - nbval>=0.11,<0.12
  - numpy>=2.0,<3
  - psutil>=6,<8
  - pygments>=2.17,<3
  - pytest>=8.3,<10
  - python-calamine>=0.6
  - python-tzdata
  - tqdm>=4.66,<5
  - xlsxwriter>=3.2,<4
  - pip
  - pip:
      - --editable ./packaging/conda
