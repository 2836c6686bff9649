# yaml-language-server: $schema=perfgate.schema.json
# Gate a build of llama.cpp against another. perfgate loads each library itself, and the two
# take turns token by token. Change the paths to yours.
benchmarks:
  - name: chat
    model: model.gguf
    library: build/bin/libllama.so
    against: {library: main/build/bin/libllama.so}
    threads: 4
    prompt_tokens: 64
    depth: [0, 1024]   # tokens already in the cache; a list makes one case for each

# Prefill and decode fail when they fall by more than 3%, and peak memory and the KV cache when they
# grow by more than 5%. The first token and loading are only shown, unless their gates are set.
gates:
  first_token: {max_regression: 5%}
