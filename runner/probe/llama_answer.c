#include "runner/probe/llama_answer.h"

static const char question[] =
    "The ferry left at 7:40, twenty minutes late, because fog had closed the northern channel. "
    "Please summarise what the passengers were told, and suggest how tomorrow's timetable should "
    "change. ";

/* Negative if they do not fit, and then minus their number. */
static int32_t tokenise(const struct llama_answer *answer, const struct llama_session *session)
{
    return llama.llama_tokenize(session->vocabulary, answer->text.data,
                                (int32_t)answer->text.length, answer->tokens, answer->capacity,
                                true, true);
}

/* With the usual settings of llama.cpp's own programs. */
static void *make_sampler(const struct llama_session *session)
{
    void *chain = llama.llama_sampler_chain_init((struct llama_chain_parameters){true});
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_top_k(40));
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_top_p(0.95F, 1));
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_min_p(0.05F, 1));
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_temp(0.8F));
    llama.llama_sampler_chain_add(chain, llama.llama_sampler_init_dist((uint32_t)session->seed));
    return chain;
}

void llama_answer_prepare(struct llama_answer *answer, const struct llama_session *session)
{
    enum { NO_VOCABULARY = 0 };
    if (answer->sampler || llama.llama_vocab_type(session->vocabulary) == NO_VOCABULARY)
        return;
    buffer_add_text(&answer->text, question);
    int32_t count = -tokenise(answer, session);
    size_t length = answer->text.length * (size_t)session->prompt_tokens / (size_t)MAX(count, 1);
    while (answer->text.length < length)
        buffer_add_text(&answer->text, question);
    buffer_set_length(&answer->text, MAX(length, 1));
    answer->capacity = -tokenise(answer, session);
    answer->tokens = xcalloc((size_t)answer->capacity, sizeof *answer->tokens);
    answer->sampler = make_sampler(session);
}

bool llama_answer_give(const struct llama_answer *answer, const struct llama_session *session,
                       struct error *error)
{
    enum { LAST = -1 };
    return !answer->sampler ||
           (tokenise(answer, session) >= 0 &&
            llama.llama_sampler_sample(answer->sampler, session->context, LAST) >= 0) ||
           fail_system(error, "llama.cpp could not tokenise a prompt and sample an answer; see "
                              "whether its llama-cli runs this model");
}
