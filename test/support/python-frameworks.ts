import { pythonWith } from "./programs";

/** One environment holds all of them, since they share most of what they need. */
export const frameworksPython = () =>
  pythonWith("frameworks", [
    "elevenlabs==2.86.0",
    "langchain==1.7.1",
    "langchain-openai==1.8.11",
    "langgraph==1.3.6",
    "livekit-agents==1.8.9",
    "livekit-plugins-openai==1.8.9",
    "openai-agents==0.30.0",
    "pydantic-ai-slim[openai]==2.85.0",
  ]);
