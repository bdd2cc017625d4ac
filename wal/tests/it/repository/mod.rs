mod checkpoints;
mod codecs;
mod updates;
