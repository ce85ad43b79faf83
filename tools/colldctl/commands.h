/* colldctl's commands. argv[0] is the command's name, and the result is the exit status. */
#pragma once

int command_abort(int argc, char **argv);
int command_algorithms(int argc, char **argv);
int command_bench(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_drain(int argc, char **argv);
int command_explain(int argc, char **argv);
int command_keygen(int argc, char **argv);
int command_run(int argc, char **argv);
int command_status(int argc, char **argv);
int command_table(int argc, char **argv);
int command_top(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_tune(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_why(int argc, char **argv);
