#include "bridge.h"

#include <executorch/devtools/etdump/etdump_flatcc.h>
#include <executorch/extension/module/module.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <cstdio>
#include <deque>

/* The wheel has this library, but not its header. */
namespace executorch::extension::threadpool
{
class ThreadPool
{
  public:
    bool _unsafe_reset_threadpool(uint32_t threads);
};
ThreadPool *get_threadpool();
} // namespace executorch::extension::threadpool

namespace
{

using executorch::aten::ScalarType;
using executorch::aten::Tensor;
using executorch::aten::TensorImpl;
using executorch::etdump::ETDumpGen;
using executorch::extension::Module;
using executorch::runtime::Error;
using executorch::runtime::EValue;
using executorch::runtime::Method;

/* A tensor only points at these. */
struct Input {
    std::vector<int32_t> sizes;
    std::vector<uint8_t> order;
    std::unique_ptr<TensorImpl> tensor;
};

struct Session {
    std::unique_ptr<Module> module;
    ETDumpGen *tracer = nullptr;
    Method *method = nullptr;
    std::deque<Input> held;
    std::vector<EValue> inputs;
    std::vector<std::vector<uint8_t>> unplanned_outputs;
};

/* The probe ends by exiting, so this is never destroyed. */
Session *session;

uint32_t code_of(Error error)
{
    return static_cast<uint32_t>(error);
}

/* A failure is reported with the last lines of the log, where the cause must not be buried. */
void log_failure(et_timestamp_t, et_pal_log_level_t level, const char *, const char *, size_t,
                 const char *message, size_t)
{
    if (level == kError || level == kFatal)
        fprintf(stderr, "%s\n", message);
}

uint32_t open_program(const char *program, const char *const *weights, size_t weights_count,
                      uint32_t threads, bool with_tracer)
{
    executorch::runtime::runtime_init();
    register_pal(executorch::runtime::PalImpl::create(log_failure, __FILE__));
    /* XNNPACK keeps the pool that it finds when a method loads, so it must not change later. */
    executorch::extension::threadpool::get_threadpool()->_unsafe_reset_threadpool(threads);
    session = new Session;
    std::unique_ptr<ETDumpGen> tracer = with_tracer ? std::make_unique<ETDumpGen>() : nullptr;
    session->tracer = tracer.get();
    session->module = std::make_unique<Module>(
        program, std::vector<std::string>(weights, weights + weights_count), Module::LoadMode::File,
        std::move(tracer));
    return code_of(session->module->load());
}

const char *method_name(size_t index)
{
    const auto program = session->module->program();
    if (!program || index >= program->num_methods())
        return nullptr;
    const auto name = program->get_method_name(index);
    return name.ok() ? *name : nullptr;
}

const char *missing_backend(const char *method)
{
    const auto meta = session->module->program()->method_meta(method);
    for (size_t i = 0; meta.ok() && i < meta->num_backends(); i++) {
        const auto name = meta->get_backend_name(i);
        if (name.ok() && !executorch::runtime::get_backend_class(*name))
            return *name;
    }
    return nullptr;
}

Error make_room_for_outputs(Method &method)
{
    for (size_t i = 0; i < method.outputs_size(); i++) {
        if (!method.get_output(i).isTensor())
            continue;
        const auto meta = method.method_meta().output_tensor_meta(i);
        if (!meta.ok() || meta->is_memory_planned() || meta->nbytes() == 0)
            continue;
        auto &room = session->unplanned_outputs.emplace_back(meta->nbytes());
        ET_CHECK_OK_OR_RETURN_ERROR(method.set_output_data_ptr(room.data(), room.size(), i));
    }
    return Error::Ok;
}

uint32_t load_method(const char *name)
{
    const auto method = session->module->method(name);
    if (!method.ok())
        return code_of(method.error());
    session->method = *method;
    for (size_t i = 0; i < session->method->inputs_size(); i++)
        session->inputs.push_back(session->method->get_input(i));
    return code_of(make_room_for_outputs(*session->method));
}

size_t input_count()
{
    return session->inputs.size();
}

bool describe_input(size_t index, bridge_tensor *tensor)
{
    if (!session->inputs[index].isTensor())
        return false;
    const auto meta = session->method->method_meta().input_tensor_meta(index);
    if (meta.ok())
        *tensor = {static_cast<int>(meta->scalar_type()), meta->sizes().size(),
                   meta->sizes().data(), nullptr, meta->nbytes()};
    return meta.ok();
}

uint32_t give_input(size_t index, const bridge_tensor *tensor)
{
    const auto order = session->inputs[index].toTensor().dim_order();
    Input &input = session->held.emplace_back();
    input.sizes.assign(tensor->sizes, tensor->sizes + tensor->rank);
    input.order.assign(order.begin(), order.end());
    input.tensor =
        std::make_unique<TensorImpl>(static_cast<ScalarType>(tensor->type), tensor->rank,
                                     input.sizes.data(), tensor->data, input.order.data());
    session->inputs[index] = Tensor(input.tensor.get());
    return code_of(session->method->set_input(session->inputs[index], index));
}

uint32_t execute()
{
    const Error error =
        session->method->set_inputs({session->inputs.data(), session->inputs.size()});
    return code_of(error == Error::Ok ? session->method->execute() : error);
}

size_t output_count()
{
    return session->method->outputs_size();
}

bool output(size_t index, bridge_tensor *tensor)
{
    const EValue &value = session->method->get_output(index);
    if (!value.isTensor())
        return false;
    const Tensor &given = value.toTensor();
    *tensor = {static_cast<int>(given.scalar_type()), given.sizes().size(), given.sizes().data(),
               given.mutable_data_ptr(), given.nbytes()};
    return true;
}

void *take_dump(size_t *bytes)
{
    const auto dump = session->tracer->get_etdump_data();
    *bytes = dump.size;
    return dump.buf;
}

} // namespace

extern "C" const bridge perfgate_bridge = {
    open_program, method_name, missing_backend, load_method, input_count, describe_input,
    give_input,   execute,     output_count,    output,      take_dump,
};
