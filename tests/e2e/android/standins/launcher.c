/* Gives a stand-in the form of an ELF program: runs COMMAND with this program's arguments. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef COMMAND
#define COMMAND "/bin/false"
#endif

int main(int argc, char **argv)
{
    char *command[] = {COMMAND};
    size_t count = sizeof command / sizeof *command;
    char **words = calloc(count + (size_t)argc + 1, sizeof *words);
    if (!words)
        return 1;
    memcpy(words, command, sizeof command);
    memcpy(words + count, argv, (size_t)argc * sizeof *argv);
    execv(words[0], words);
    perror(words[0]);
    free(words);
    return 127;
}
