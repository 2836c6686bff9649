/* The probe leaves by _Exit(), which would lose its counts. ci/coverage links this in its place. */
void __gcov_dump(void);
_Noreturn void __real__Exit(int status);
_Noreturn void __wrap__Exit(int status);

void __wrap__Exit(int status)
{
    __gcov_dump();
    __real__Exit(status);
}
