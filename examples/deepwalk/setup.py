from Cython.Build import cythonize
from setuptools import Extension, setup

import textmodels

kernels = Extension("deepwalk._kernels", ["deepwalk/_kernels.pyx"], include_dirs=[textmodels.get_include()])
setup(ext_modules=cythonize([kernels], language_level=3))
