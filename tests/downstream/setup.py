from Cython.Build import cythonize
from setuptools import setup

setup(ext_modules=cythonize("downstream.pyx", compiler_directives={"boundscheck": False}))
