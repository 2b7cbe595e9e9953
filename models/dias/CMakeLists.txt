ebb_add_model(dias)
target_compile_options(model_dias PRIVATE -fopenmp-simd)
