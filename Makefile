EXTENSION = gpustr
MODULE_big = gpustr
DATA = $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/sql/gpustr--*.sql))

ROOT := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
objects = $(patsubst $(ROOT)/%.$(1),%.o,$(wildcard $(addprefix $(ROOT)/,$(addsuffix /*.$(1),$(2)))))

ENGINE_OBJS := $(call objects,c,src/engine src/engine/codes)
OBJS := $(call objects,c,src src/sql src/planner src/planner/* src/executor src/executor/* \
	src/panel/* src/expression src/search \
	src/index src/compiler src/compiler/* src/dialects src/client) $(ENGINE_OBJS)
REGRESS = functions round patterns plans nodes security index panels strings translate
REGRESS_OPTS = --encoding=UTF8 --no-locale --load-extension=gpustr
ISOLATION = concurrent_writes index_snapshots index_serializable
ISOLATION_OPTS = --inputdir=$(ROOT)/test --encoding=UTF8 --no-locale --load-extension=gpustr

PG_CPPFLAGS = -I$(ROOT)/src -MMD -MP
BUILT = $(wildcard $(addsuffix /*.[od],src src/* src/*/* cuda test/* bench))
EXTRA_CLEAN = gpustr-server engine-suite request-fuzzer passthrough.so kernel-bench vectorscan-bench build $(BUILT)
EXTRA_CLEAN += codes-fuzzer dialects-fuzzer spans-fuzzer codes-bench lines.so old_driver.so

# Without nvcc the server is still built, and reports that it has no CUDA.
NVCC ?= $(shell PATH="$$PATH:/usr/local/cuda/bin" command -v nvcc)

# Code for compute capability X.0 runs on every X.y, so Turing's 7.5 and each later X.0 that this
# nvcc knows cover all its cards.  The driver compiles the PTX of the last for any newer card.
CUDA_ARCHS ?= 75 $(shell $(NVCC) --list-gpu-code | sed -nE 's/^sm_([89]0|[1-9][0-9]0)$$/\1/p' | sort -n)
NVCCFLAGS = -O3 -std=c++17 -lineinfo --threads 0 -I$(ROOT)/src -I$(ROOT)/cuda \
	-Xcompiler -Wall,-Wextra,-Wno-unused-parameter $(if $(WERROR),-Werror all-warnings) \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
DEVICE_OBJS := $(if $(NVCC),$(call objects,cu,cuda),src/server/no_cuda.o) $(ENGINE_OBJS)
SERVER_OBJS := $(filter-out %/no_cuda.o,$(call objects,c,src/server))
LINK_DEVICE = $(if $(NVCC),$(NVCC) -Wno-deprecated-gpu-targets,$(CC) $(CFLAGS)) $^ -lm -lpthread -o $@

# These install what is missing, and so must work before PostgreSQL is there.
SCRIPTS_FIRST = demo test test-arm test-assert test-core test-packages bench dist deb
ifneq ($(filter $(SCRIPTS_FIRST),$(MAKECMDGOALS)),)
.PHONY: $(SCRIPTS_FIRST)
$(SCRIPTS_FIRST):
	@$(ROOT)/scripts/$@
else

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
override with_llvm = no
include $(PGXS)

# Out of tree, look there for sources only: its objects may be for another PostgreSQL.
override srcdir = $(ROOT)
override VPATH =
vpath %.c $(ROOT)
vpath %.cu $(ROOT)
vpath %.control $(ROOT)

# Both engines must round alike, so neither compiler may fuse a multiplication with an addition.
override CFLAGS += -Wno-declaration-after-statement -ffp-contract=off $(if $(WERROR),-Werror) \
	$(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)
NVCCFLAGS += --fmad=false

# PostgreSQL's flags may have -flto, as Ubuntu's do.  But nvcc links with its own host compiler,
# which is often an older gcc, and cannot read what a newer one leaves for the link to optimise.
override CFLAGS += -fno-lto

all: gpustr-server
install: install-server
uninstall: uninstall-server

gpustr-server: $(SERVER_OBJS) $(DEVICE_OBJS)
	$(LINK_DEVICE)

engine-suite: $(call objects,c,test/engine) $(if $(NVCC),$(call objects,cu,test/engine)) \
	$(filter-out %/main.o,$(SERVER_OBJS)) $(DEVICE_OBJS)
	$(LINK_DEVICE)

test/fuzz/%.o: override CPPFLAGS += -I$(ROOT)/test
request-fuzzer: test/fuzz/requests.o $(addprefix test/engine/,cases.o scenario.o random_panel.o) \
	$(addprefix test/engine/,coded_images.o coded_texts.o) \
	$(filter-out %/main.o,$(SERVER_OBJS)) $(ENGINE_OBJS)
	$(CC) $(CFLAGS) $^ -lm -lpthread -o $@

codes-fuzzer: test/fuzz/codes.o $(addprefix test/engine/,cases.o coded_texts.o) $(ENGINE_OBJS)
	$(CC) $(CFLAGS) $^ -lm -lpthread -o $@

dialects-fuzzer: test/fuzz/dialects.o test/engine/cases.o $(call objects,c,src/dialects) $(ENGINE_OBJS)
	$(CC) $(CFLAGS) $^ -lm -lpthread -o $@

spans-fuzzer: test/fuzz/spans.o test/engine/cases.o $(ENGINE_OBJS)
	$(CC) $(CFLAGS) $^ -lm -lpthread -o $@

passthrough.so: test/passthrough/passthrough.o
lines.so: bench/lines.o
old_driver.so: test/driver/old_driver.o
passthrough.so lines.so old_driver.so:
	$(CC) $(CFLAGS) $^ $(LDFLAGS) $(LDFLAGS_SL) -shared -o $@

VECTORSCAN ?= $(shell pkg-config --cflags --libs libhs 2>/dev/null)
bench/vectorscan.o: override CPPFLAGS += $(if $(VECTORSCAN),-DHAVE_VECTORSCAN $(filter -I%,$(VECTORSCAN)))
bench/%.o: override CPPFLAGS += -I$(ROOT)/test
bench/%.o: NVCCFLAGS += -I$(ROOT)/test
kernel-bench: bench/kernels.o bench/texts.o bench/vectorscan.o test/engine/cases.o $(DEVICE_OBJS)
	$(LINK_DEVICE) $(VECTORSCAN)

codes-bench: bench/codes.o test/engine/cases.o $(DEVICE_OBJS)
	$(LINK_DEVICE)

vectorscan-bench: bench/vectorscan_main.o bench/vectorscan.o test/engine/cases.o $(ENGINE_OBJS)
	$(CC) $(CFLAGS) $^ $(VECTORSCAN) -lm -lpthread -o $@

%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE.c) $< -o $@

%.o: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) -MMD -MP -c $< -o $@

.PHONY: install-server uninstall-server
install-server: gpustr-server installdirs
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall-server:
	rm -f '$(DESTDIR)$(pkglibdir)/gpustr-server'

-include $(filter %.d,$(BUILT))
endif
