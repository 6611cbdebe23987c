/* cc examples/train.c $(pkg-config --cflags --libs holdback) && ./a.out */
#include <holdback/holdback.h>

#include <stdio.h>

int main(void) {
    const hbk_argument arguments[] = {{.name = "data", .text = "examples/churn/mlc_churn.csv"},
                                      {.name = "label", .text = "churn"},
                                      {.name = "learner", .text = "forest"},
                                      {0}};
    hbk_context *context;
    hbk_outputs outputs = {0};
    hbk_error error;
    const bool trained = hbk_context_new(0, &context, &error) == HBK_OK &&
                         hbk_run(context, "train", arguments, &outputs, &error) == HBK_OK;
    if (trained)
        printf("AUC %.3f\n", hbk_result_number(outputs.result, "test.metrics.auc.estimate"));
    else
        fprintf(stderr, "%s\n", error.message);
    hbk_model_free(outputs.model);
    hbk_result_free(outputs.result);
    hbk_context_free(context);
    return !trained;
}
